"""Swagger UI, from files that ship with the service."""

from importlib.resources import files

from fastapi import FastAPI
from fastapi.responses import HTMLResponse, RedirectResponse
from fastapi.staticfiles import StaticFiles


def install(app: FastAPI) -> None:
    page = files("app.web").joinpath("docs.html").read_text(encoding="utf-8")
    app.add_route("/docs", lambda _: HTMLResponse(page))
    app.add_route("/", lambda _: RedirectResponse("docs"))
    app.mount("/assets/swagger", StaticFiles(packages=[("fastapi_offline", "static")]))
    app.mount("/assets", StaticFiles(packages=[("app.web", "assets")]))
