# The Home Assistant add-on, which config.yaml describes. For any other container, see deploy/Dockerfile.
FROM python:3.13-slim

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
RUN pip install --no-cache-dir /source && rm -r /source

HEALTHCHECK --start-period=2m CMD ["python", "-c", "import urllib.request as u; u.urlopen('http://127.0.0.1:8765/api/health')"]
CMD ["python", "-m", "pirtrack.server.home_assistant.addon", "--folder", "/data", "--host", "0.0.0.0", "--port", "8765", \
     "--supervisor", "http://supervisor", "--ingress", "172.30.32.2"]
