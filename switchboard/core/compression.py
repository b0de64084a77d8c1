from django.http import HttpRequest, HttpResponseBase
from django.middleware.gzip import GZipMiddleware


class CompressionMiddleware(GZipMiddleware):
    def process_response(self, request: HttpRequest, response: HttpResponseBase) -> HttpResponseBase:
        """Django would make each piece of a stream a gzip file, and Chromium reads only the first."""
        return response if response.streaming else super().process_response(request, response)
