"""The API's reference, drawn from its OpenAPI document."""

from collections import defaultdict

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse

from threatres.web.rendering import Nav, render

NAV = Nav("API", "/api", 100)
router = APIRouter()


@router.get("/api")
def reference(request: Request) -> HTMLResponse:
    document = request.app.openapi()
    topics: defaultdict[str, list[object]] = defaultdict(list, incidents=[], details=[], counts=[])
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            topics[operation.get("tags", ["other"])[0]].append(operation | {"method": method, "path": path})
    return render(request, "reference.html", topics=topics, schemas=document["components"]["schemas"])
