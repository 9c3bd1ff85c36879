"""The stated limits. `docs/api.md` lists them."""

BODY_BYTES = 128 * 2**20  # of rows, points or a file
FIELDS_BYTES = 2**20  # of any other body
FIELDS_VALUES = 20_000  # in such a body, and the names in any one JSON object
REQUEST_MEMORY = 1792 * 2**20  # which lets a request fill the cache of models, and factorise one
# What all the requests of one API process may have waiting, beyond 64 KiB each.
WAITING_FIELDS_BYTES = 64 * 2**20
WAITING_BODY_BYTES = 2 * 2**30
WAITING_REPLY_BYTES = 4 * 2**30
SILENT_SECONDS = 120  # in the middle of a body or a reply
FAULTS_SHOWN = 5
WORKBOOK_BYTES = 64 * 2**20  # unpacked
WORKBOOK_MEMORY = 768 * 2**20
WORKBOOK_CELLS = 3_000_000
LINE_CHARACTERS = 1_000_000
FILE_COLUMNS = 1_000
INPUTS = 50
OUTPUTS = 100
ROWS_PER_REQUEST = 1_000_000
VALUES_PER_REQUEST = 20_000_000
PREDICTED_VALUES = 10_000_000  # points × outputs
REPLY_VALUES = 120_000_000  # up to 3 GB of JSON, which only `components` can reach
SAMPLES_PER_MODEL = 5_000
POINTS_PER_ASK = 1_000
QUEUED_MODELS = 1_000
QUEUED_ASKS = 5_000  # on one study
CONDITIONS = 20
CONSTRAINTS = 50
FORMULA_CHARACTERS = 2_000
LISTED_VALUES = 10_001  # that an input takes, or that are measurements of its law
INITIAL_SIZE = 2_000
METADATA_BYTES = 16 * 2**10
PAGE_SIZE = 10_000
WAIT_SECONDS = 3_600
MAGNITUDE = 1e100  # variances square the values, and must stay finite
EXTRAPOLATION = 1e6  # how many ranges outside its bounds a predicted point may lie
