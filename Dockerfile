FROM python:3.12-slim-bookworm

# Chromium renders the pages that scripts build.
RUN apt-get update \
    && apt-get install -y --no-install-recommends chromium curl \
    && rm -rf /var/lib/apt/lists/* \
    && pip install --no-cache-dir uv

WORKDIR /opt/bicrawl
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-cache --no-dev --all-extras --no-install-project
COPY . .
RUN uv sync --locked --no-cache --no-dev --all-extras --no-editable

RUN useradd --create-home bicrawl && install -d -o bicrawl -g bicrawl /corpus
USER bicrawl
WORKDIR /home/bicrawl
ENV PATH=/opt/bicrawl/.venv/bin:$PATH BICRAWL_HOME=/corpus
CMD ["bicrawl", "--help"]
