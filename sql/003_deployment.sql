-- What Airflow's tasks need from the home, and leave for its UI, since a worker shares no disk with it.

-- One row, written by `bicrawl up`. It never holds the URL of the database or of the proxy.
CREATE TABLE deployment (
    only_row      boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    settings      json NOT NULL,     -- as they stand after flags and variables
    uses_proxy    boolean NOT NULL,
    version       text NOT NULL,     -- bicrawl's
    secret_check  text NOT NULL,     -- a hash by which a worker tells that it was given the right secret
    file_names    text[] NOT NULL,   -- the word list and the extra CA files, as the settings name them
    file_contents bytea[] NOT NULL
);

CREATE TABLE task_logs (
    path       text PRIMARY KEY,
    written_at timestamptz NOT NULL DEFAULT now(),
    text       text NOT NULL
);
CREATE INDEX ON task_logs (written_at);
