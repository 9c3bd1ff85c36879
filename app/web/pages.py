"""Renders each page, and each part that comes later, from what the API's own services return."""

from collections.abc import Callable
from typing import Any, Literal

from limen_app.status import service as status
from limen_app.storage.database import Database
from limen_app.web import forms, listing, model_page, set_page, study_page
from limen_app.web.place import Place
from limen_app.web.rendering import render

Content = Callable[[Database, Place], dict[str, Any]]
Form = Literal[
    "new_set", "inputs", "outputs", "new_study", "question", "rename", "delete", "reason", "share"
]
Figure = Literal["map", "response", "weights"]

_PARTS: dict[Form | Figure, Content] = {
    "new_set": forms.new_set,
    "inputs": forms.columns,
    "outputs": forms.columns,
    "new_study": forms.new_study,
    "question": forms.question,
    "rename": forms.subject,
    "delete": forms.subject,
    "reason": forms.reason,
    "share": lambda *_: {},
    "map": study_page.map_view,
    "response": model_page.response_view,
    "weights": model_page.weights_view,
}


def page(database: Database, place: Place, can_edit: bool) -> str:
    content: Content
    if place.study:
        name, content = "study", study_page.content
    elif place.model:
        name, content = "model", model_page.content
    elif place.set:
        name, content = "sample_set", set_page.content
    else:
        name, content = "dashboard", listing.newest
    common = {"place": place, "can_edit": can_edit, "workers": status.workers(database)}
    return render(name, **common, **content(database, place))


def part(database: Database, folder: str, name: Form | Figure, place: Place) -> str:
    return render(f"{folder}/{name}", place=place, **_PARTS[name](database, place))
