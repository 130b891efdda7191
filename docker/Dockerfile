# From the repository's root: docker build --file docker/Dockerfile --tag dflweb .
FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/dflweb \
    && /opt/dflweb/bin/pip install --no-cache-dir --constraint /source/constraints.txt /source

FROM python:3.11-slim
RUN useradd --uid 10001 --home-dir /tmp --no-create-home dflweb \
    && install --directory --owner dflweb --group dflweb --mode 700 /data
COPY --from=build /opt/dflweb /opt/dflweb
ENV PATH=/opt/dflweb/bin:$PATH DFLWEB_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=10s --start-period=60s CMD \
    ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:8000/healthz')"]
ENTRYPOINT ["dflweb"]
CMD ["serve", "--host", "0.0.0.0"]
