FROM python:3.14-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md ./
COPY service service
RUN python -m venv /opt/whytree && /opt/whytree/bin/pip install --no-cache-dir -c constraints.txt ".[dask,postgres]"

FROM python:3.14-slim
RUN useradd --system --uid 10001 whytree && install -d -o whytree -m 700 /data
COPY --from=build /opt/whytree /opt/whytree
ENV PATH=/opt/whytree/bin:$PATH
ENV WHYTREE_HOST=0.0.0.0 WHYTREE_STORE=/data WHYTREE_FIRST_KEY=true
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=20s CMD ["python", "-c", "import os, urllib.request as web; web.urlopen('http://127.0.0.1:%s/health' % os.getenv('WHYTREE_PORT', 8000), timeout=5)"]
CMD ["whytree", "serve"]
