# One image runs Dagster's daemon, Dagster's UI and the dashboard. compose.yaml starts them beside PostgreSQL.
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md dagster.yaml ./
COPY sql sql
COPY threatres threatres
RUN python -m venv /opt/threatres && /opt/threatres/bin/pip install --no-cache-dir -c constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/threatres /opt/threatres
RUN useradd --system --create-home threatres && install -d -m 0700 -o threatres /var/lib/threatres
ENV PATH=/opt/threatres/bin:$PATH THREATRES_HOME=/var/lib/threatres
USER threatres
WORKDIR /var/lib/threatres
ENTRYPOINT ["threatres"]
CMD ["--help"]
