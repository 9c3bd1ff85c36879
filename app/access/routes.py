from app.access import service
from app.access.schemas import BrowserToken, SignIn, SignInLink
from app.http import routing
from app.http.parameters import Db

router = routing.router("Service")
open_router = routing.router("Service")


@router.post("/sign-in-links", status_code=201, summary="Make a link that signs a browser in")
def create_sign_in_link(database: Db) -> SignInLink:
    return service.create_link(database)


@open_router.post("/sign-in", include_in_schema=False)
def sign_in(database: Db, body: SignIn) -> BrowserToken:
    return service.sign_in(database, body.code)
