-- Step: stored settings
CREATE TABLE stored_settings (
    source text,
    name text,
    value text NOT NULL,
    file_names text[] NOT NULL,
    file_contents bytea[] NOT NULL,
    set_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (source, name)
);
COMMENT ON TABLE stored_settings IS
    'What make_dag and each bicrawl.toml have set, as JSON, with the files that it names. The latest of a name holds.';
