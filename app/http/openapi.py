"""The parts of the OpenAPI document that FastAPI cannot work out from the routes."""

from typing import Any


def complete(document: dict[str, Any]) -> dict[str, Any]:
    # Relative to the document, so that requests stay below a proxy's prefix.
    document["servers"] = [{"url": "."}]
    # The guard checks the token before any route runs, so no route declares it.
    document["security"] = [{"token": []}]
    document["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    document["paths"]["/health"]["get"]["security"] = []
    for path in document["paths"].values():
        for operation in path.values():
            for message in [operation.get("requestBody", {}), *operation["responses"].values()]:
                for media_type in message.get("content", {}).values():
                    _share_schema(media_type, document["components"]["schemas"])
    return document


def _share_schema(media_type: dict[str, Any], schemas: dict[str, Any]) -> None:
    """A client generator makes a class of each inline copy, and drops those whose names clash."""
    if "properties" in (schema := media_type.get("schema", {})):
        schemas[schema["title"]] = schema
        media_type["schema"] = {"$ref": f"#/components/schemas/{schema['title']}"}
