# From the repository's root: docker build -f deploy/Dockerfile -t pirtrack .
FROM python:3.13-slim

# Fitting a calibration needs torch: --build-arg EXTRAS=[train]
ARG EXTRAS=""
COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir "/source$EXTRAS" \
    && rm -r /source \
    && useradd --create-home --groups dialout pirtrack \
    && install -d -o pirtrack -m 700 /data

USER pirtrack
VOLUME /data
EXPOSE 8765
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/api/health')"]
# Listening on every address turns the login on. The secret is in /data/secret.
ENTRYPOINT ["pirtrack", "serve", "/data/site.toml", "--data", "/data", "--host", "0.0.0.0"]
