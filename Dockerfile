FROM python:3.13-slim AS build
RUN python -m venv /opt/artifactbridge
WORKDIR /source
# The locked dependencies come first, so that a change to the code reuses their layer.
COPY requirements/run.txt requirements/
RUN /opt/artifactbridge/bin/pip install --no-cache-dir --no-deps --require-hashes -r requirements/run.txt
COPY . .
RUN /opt/artifactbridge/bin/pip install --no-cache-dir --no-deps .

FROM python:3.13-slim
RUN useradd --uid 10001 --user-group --create-home artifactbridge \
    && install -d -o artifactbridge -g artifactbridge -m 700 /data
COPY --from=build /opt/artifactbridge /opt/artifactbridge
ENV PATH=/opt/artifactbridge/bin:$PATH \
    ARTIFACTBRIDGE_DATA_DIR=/data \
    ARTIFACTBRIDGE_LOG_LEVEL=info
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --start-period=60s \
    CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=9)"]
ENTRYPOINT ["artifactbridge"]
CMD ["serve", "--host", "0.0.0.0"]
