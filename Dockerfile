FROM python:3.14-slim AS build
WORKDIR /source
COPY . .
# The build brings its own Node. The constraints are the versions that the tests ran on.
RUN python -m venv /opt/switchboard \
    && /opt/switchboard/bin/pip install --no-cache-dir --constraint requirements-dev.txt ".[s3,web-search]"

FROM python:3.14-slim
COPY --from=build /opt/switchboard /opt/switchboard
RUN useradd --system --uid 10001 --create-home --home-dir /data switchboard && chmod 700 /data
USER 10001
ENV PATH=/opt/switchboard/bin:$PATH SWITCHBOARD_DATA_DIR=/data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=1m \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/readyz')"]
ENTRYPOINT ["switchboard"]
CMD ["serve", "--host", "0.0.0.0"]
