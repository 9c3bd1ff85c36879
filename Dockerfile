FROM python:3.12-slim AS build
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY app app
COPY core core
COPY limen limen
COPY migrations migrations
RUN python -m venv /opt/limen \
    && /opt/limen/bin/pip install --no-cache-dir --constraint requirements.lock .

FROM python:3.12-slim
RUN useradd --create-home --uid 10001 limen && install -d -o limen -m 700 /data
COPY --from=build /opt/limen /opt/limen
ENV PATH=/opt/limen/bin:$PATH LIMEN_DATA_DIR=/data XDG_CACHE_HOME=/data/cache \
    LIMEN_HOST=0.0.0.0 LIMEN_PORT=8000
USER limen
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=30s \
    CMD ["python", "-m", "limen_app.cli.health"]
ENTRYPOINT ["limen"]
CMD ["serve"]
