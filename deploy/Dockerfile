# It keeps to what the classic builder of Docker 20.10 understands.
ARG PYTHON_IMAGE=python:3.13.15-slim

FROM ${PYTHON_IMAGE} AS source
COPY core /core/core
COPY services /core/services
COPY prompts /core/prompts
COPY deploy/__init__.py deploy/first_start.py deploy/sharing.py /core/deploy/
COPY deploy/containers /core/deploy/containers
RUN mkdir /adapter && mv /core/services/stillhouse_moltbook /adapter/ && chmod -R a+rX,go-w /core /adapter \
    && chmod a+x /core/deploy/containers/stillhouse*

FROM ${PYTHON_IMAGE} AS adapter
COPY deploy/adapter.lock /opt/
RUN python3 -m pip install --quiet --no-cache-dir --require-hashes --no-deps --only-binary :all: -r /opt/adapter.lock
COPY --from=source /adapter /opt/stillhouse
COPY --from=source /core/deploy/containers/stillhouse-adapter /usr/local/bin/stillhouse
ENV PYTHONPATH=/opt/stillhouse
USER 10001:10001
CMD ["python3", "-m", "stillhouse_moltbook"]

FROM ${PYTHON_IMAGE} AS core
COPY deploy/core.lock /opt/
RUN python3 -m pip install --quiet --no-cache-dir --require-hashes --no-deps --only-binary :all: -r /opt/core.lock
# Fetched here, since none of our Python has a way out once it runs. A failure stops the build, or it would be cached.
ARG MORE_MODELS=
COPY services/stillhouse_cli/fetching.py /opt/fetching.py
RUN [ "${MORE_MODELS}" = none ] || python3 /opt/fetching.py /opt/models/stillhouse ${MORE_MODELS}
COPY --from=source /core /opt/stillhouse
RUN python3 -m compileall -q /opt/stillhouse && ln -s /opt/stillhouse/deploy/containers/stillhouse /usr/local/bin/
# The working folder holds the owner's files, so nothing is imported from it.
ENV PYTHONPATH=/opt/stillhouse:/opt/stillhouse/core:/opt/stillhouse/services PYTHONSAFEPATH=1 \
    STILLHOUSE_HOME=/srv/home STILLHOUSE_STATE=/state XDG_DATA_HOME=/opt/models SQLITE_TMPDIR=/state
WORKDIR /srv
USER 10001:10001
CMD ["stillhouse", "--help"]
