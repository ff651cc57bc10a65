from starlette.responses import JSONResponse

routes = {"/healthz": JSONResponse({"status": "ok"})}
