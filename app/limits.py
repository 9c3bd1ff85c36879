"""The stated limits. `docs/api.md` lists them."""

BODY_BYTES = 128 * 2**20
WORKBOOK_BYTES = 64 * 2**20  # unpacked
WORKBOOK_CELLS = 3_000_000
LINE_CHARACTERS = 1_000_000
FILE_COLUMNS = 1_000
INPUTS = 50
OUTPUTS = 100
ROWS_PER_REQUEST = 1_000_000
VALUES_PER_REQUEST = 20_000_000
PREDICTED_VALUES = 10_000_000  # points × outputs
SAMPLES_PER_MODEL = 5_000
POINTS_PER_ASK = 1_000
QUEUED_MODELS = 1_000
QUEUED_ASKS = 5_000  # on one study
CONDITIONS = 20
INITIAL_SIZE = 2_000
METADATA_BYTES = 16 * 2**10
PAGE_SIZE = 10_000
WAIT_SECONDS = 3_600
MAGNITUDE = 1e100  # variances square the values, and must stay finite
EXTRAPOLATION = 1e6  # how many ranges outside its bounds a predicted point may lie
