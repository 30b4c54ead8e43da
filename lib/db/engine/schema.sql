-- Version 2 of tagprof's database. database.md gives an overview.
--
-- A comment that starts with the name of an engine is SQL for that engine alone. Each row belongs
-- to one trial, in which ids count from 0. A column that is named as a table refers to it. Only
-- SQLite is told of references within a trial: PostgreSQL would check them row by row, at several
-- times the cost of loading. Flags are 0 or 1, and null is unknown or none.

CREATE TABLE schema_version (
    version integer NOT NULL,
    written_by text NOT NULL -- The release that made the tables.
);

CREATE TABLE trial (
    id integer PRIMARY KEY /*sqlite AUTOINCREMENT */ /*postgresql GENERATED ALWAYS AS IDENTITY */,
    name text NOT NULL
);

-- What is known of the run as a whole. Times are in nanoseconds.
CREATE TABLE run (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    counts text NOT NULL, -- none, exact or approximate.
    wall_time bigint NOT NULL,
    user_time bigint NOT NULL,
    system_time bigint NOT NULL,
    blocked_time bigint NOT NULL,
    lost_samples bigint NOT NULL,
    throttled bigint NOT NULL,
    input_count integer NOT NULL,
    import_count integer NOT NULL, -- Those of the runs whose CPU times are not known.
    copies bigint NOT NULL, -- Used only by trials of version 1.
    lacks_stacks smallint NOT NULL,
    lacks_physical_lines smallint NOT NULL,
    has_instrumented_code smallint NOT NULL,
    has_concurrent_inputs smallint NOT NULL, -- They are the ranks of one run.
    version integer NOT NULL DEFAULT 1, -- Of the schema when the trial was written.
    cut_stacks bigint, -- The samples whose stacks are not whole, if that is known.
    runnable_time bigint, -- Waiting for a CPU. Version 1 has that in blocked_time.
    PRIMARY KEY (trial)
) /*sqlite WITHOUT ROWID */;

CREATE TABLE input (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    path text NOT NULL,
    format text NOT NULL,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- The bytes of an input that is a recording, for its single samples and its machine code.
CREATE TABLE recording_part (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    input integer NOT NULL,
    id integer NOT NULL,
    content bytea NOT NULL,
    PRIMARY KEY (trial, input, id)
    /*sqlite
    , FOREIGN KEY (trial, input) REFERENCES input
    */
);

CREATE TABLE notice (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    message text NOT NULL,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- CODE

-- A source file or a module.
CREATE TABLE file (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    path text NOT NULL, -- In a trial of version 1, a source's may be relative to the run's folder.
    content bytea, -- If the recording embeds it.
    is_ambiguous smallint NOT NULL, -- Several files had this path.
    name text, -- Of a source, as the compiler was given it.
    PRIMARY KEY (trial, id)
);

-- A function, a symbol, or a region that another profiler timed.
CREATE TABLE timer (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    name text NOT NULL,
    linkage_name text, -- If the name was demangled.
    is_inlined smallint NOT NULL, -- Somewhere, so that its calls are not all counted.
    is_described smallint NOT NULL, -- Its profiler gave it groups or any of what follows.
    short_name text, -- Without its position and parameters.
    file integer,
    line bigint,
    last_line bigint,
    first_column bigint,
    last_column bigint,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, file) REFERENCES file
    */
) /*sqlite WITHOUT ROWID */;

CREATE TABLE timer_group (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    timer integer NOT NULL,
    id integer NOT NULL,
    name text NOT NULL,
    PRIMARY KEY (trial, timer, id)
    /*sqlite
    , FOREIGN KEY (trial, timer) REFERENCES timer
    */
) /*sqlite WITHOUT ROWID */;

-- PLACE

CREATE TABLE node (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    host text,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

CREATE TABLE process (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    node integer NOT NULL,
    rank text,
    number bigint NOT NULL, -- The system's id, or the number within the rank.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, node) REFERENCES node
    */
) /*sqlite WITHOUT ROWID */;

CREATE TABLE thread (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    process integer NOT NULL,
    number bigint NOT NULL, -- The system's id, or the number within the process.
    is_numbered smallint NOT NULL, -- The latter.
    name text,
    label text NOT NULL, -- As reports know it.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, process) REFERENCES process
    */
) /*sqlite WITHOUT ROWID */;

CREATE VIEW place AS
    SELECT t.trial, t.id AS thread, t.label, t.name, n.host, p.rank, p.number AS process, t.number,
        t.is_numbered
    FROM thread t
    JOIN process p ON p.trial = t.trial AND p.id = t.process
    JOIN node n ON n.trial = p.trial AND n.id = p.node;

-- METRIC

-- The kind says where its values are: a count's and an event's in tally, a measured one's in
-- timer_value unless it has a twin. Calls and latencies have a row here for the sake of summary.
CREATE TABLE metric (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    name text NOT NULL,
    kind text NOT NULL, -- count, event, measured, calls or latency.
    unit text NOT NULL,
    period bigint NOT NULL, -- The units that a value of 1 stands for.
    is_main smallint NOT NULL,
    is_approximate smallint NOT NULL,
    is_derived smallint NOT NULL,
    formula text, -- If there is one, the metric has no values but those in summary.
    combination text NOT NULL, -- Of the values of several places: sum, minimum, maximum or never.
    with_kernel smallint NOT NULL, -- These two are an event's.
    unattributed bigint NOT NULL,
    kind_order integer NOT NULL, -- Among those of its kind. The first event gives "samples".
    twin integer, -- For a measured one that sums the periods of an event, that event.
    has_sampled_paths smallint, -- It is exact for tags, and estimated for code and threads.
    pace double precision, -- For an event of cycles, the nanoseconds that one took.
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- DYNAMIC STATE

-- A place in the code, as called from its parent. An inlined call is a call like any other.
CREATE TABLE call_path (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    parent integer,
    timer integer, -- The source function.
    symbol integer, -- The function as linked.
    module integer,
    file integer,
    line bigint NOT NULL, -- 0 if it is unknown.
    physical_file integer, -- Whatever #line says.
    physical_line bigint NOT NULL,
    home integer, -- The file that defines the function.
    block bigint,
    copy bigint, -- Tells apart compiled functions that have the same names,
    frame bigint NOT NULL, -- and within one, the inlined copies of a source function.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, parent) REFERENCES call_path
    , FOREIGN KEY (trial, timer) REFERENCES timer
    , FOREIGN KEY (trial, symbol) REFERENCES timer
    , FOREIGN KEY (trial, module) REFERENCES file
    , FOREIGN KEY (trial, file) REFERENCES file
    , FOREIGN KEY (trial, physical_file) REFERENCES file
    , FOREIGN KEY (trial, home) REFERENCES file
    */
) /*sqlite WITHOUT ROWID */;

-- A level of tags, or a parameter, which is named OWNER.KEY.
CREATE TABLE level (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    name text NOT NULL,
    level_order integer, -- As they were met; null for a parameter.
    declared_order integer, -- As the program declared them.
    shown_order integer, -- Outermost first.
    timed_order integer, -- Among those that have latencies.
    parameter_order integer,
    parameter_owner text,
    parameter_key text,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- A tag, or a value of a parameter.
CREATE TABLE tag (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    level integer NOT NULL,
    name text,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, level) REFERENCES level
    */
) /*sqlite WITHOUT ROWID */;

-- A set of tags, at most one of each level.
CREATE TABLE context (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- A member of a context: a tag, or else a share. Shares are other contexts, which take equal
-- parts of its cost, for code that has several parents at one level.
CREATE TABLE context_member (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    context integer NOT NULL,
    id integer NOT NULL,
    tag integer,
    share integer,
    PRIMARY KEY (trial, context, id)
    /*sqlite
    , FOREIGN KEY (trial, context) REFERENCES context
    , FOREIGN KEY (trial, tag) REFERENCES tag
    , FOREIGN KEY (trial, share) REFERENCES context
    */
) /*sqlite WITHOUT ROWID */;

-- Data flow from one tag of a level to another. Each is a context with its parameters.
CREATE TABLE flow (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    level integer NOT NULL,
    source integer,
    target integer,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, level) REFERENCES level
    , FOREIGN KEY (trial, source) REFERENCES context
    , FOREIGN KEY (trial, target) REFERENCES context
    */
) /*sqlite WITHOUT ROWID */;

-- TIME

CREATE TABLE phase (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    name text NOT NULL,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

-- The end of a phase. The values of a phase are what was added since the snapshot before.
CREATE TABLE snapshot (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    phase integer,
    end_time bigint NOT NULL, -- In nanoseconds since the start.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

-- VALUES

-- A count, a number of samples, or the sum of their periods. It is the call path's own, without its callees'.
CREATE TABLE tally (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    id integer NOT NULL,
    metric integer NOT NULL,
    call_path integer,
    thread integer,
    cpu integer,
    context integer,
    phase integer,
    value bigint NOT NULL,
    extent smallint, -- As in call_data; null for 0.
    total bigint, -- With its callees', if the input stated that.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, metric) REFERENCES metric
    , FOREIGN KEY (trial, call_path) REFERENCES call_path
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, context) REFERENCES context
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

-- One of the samples that a tally counts, if it came with its time from another profiler.
CREATE TABLE sample (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    id integer NOT NULL,
    tally integer NOT NULL,
    sample_time bigint NOT NULL,
    address bigint NOT NULL,
    access integer NOT NULL,
    weight bigint, -- The units of its event that it stands for; null for the event's period.
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, tally) REFERENCES tally
    */
) /*sqlite WITHOUT ROWID */;

-- Where another profiler measured. The extent is 0 if the path has all its callers, 1 if it is one
-- timer and stands for all its calls, 2 if it is a part of such a one, and 3 if it is one timer that
-- overlaps others. The whole run is the sum of the exclusive values at extents 0 and 1.
CREATE TABLE call_data (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    id integer NOT NULL,
    call_path integer,
    thread integer,
    context integer,
    phase integer,
    extent smallint NOT NULL,
    calls bigint,
    subroutines bigint
    /*sqlite
    , PRIMARY KEY (trial, id)
    , FOREIGN KEY (trial, call_path) REFERENCES call_path
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, context) REFERENCES context
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

CREATE TABLE timer_value (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    metric integer NOT NULL,
    call_data integer NOT NULL,
    exclusive_value double precision,
    inclusive_value double precision -- At extent 0 it is not read, but found by summing.
    /*sqlite
    , PRIMARY KEY (trial, metric, call_data)
    , FOREIGN KEY (trial, metric) REFERENCES metric
    , FOREIGN KEY (trial, call_data) REFERENCES call_data
    */
) /*sqlite WITHOUT ROWID */;

-- These two have most of the rows, and are read a trial at a time. In PostgreSQL their primary keys
-- would double the time of a load, and a trial's rows lie together anyway.
/*postgresql
CREATE INDEX call_data_by_trial ON call_data USING brin (trial) WITH (autosummarize = on);
CREATE INDEX timer_value_by_trial ON timer_value USING brin (trial) WITH (autosummarize = on);
*/

CREATE TABLE counter (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    name text,
    PRIMARY KEY (trial, id)
) /*sqlite WITHOUT ROWID */;

CREATE TABLE counter_value (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    id integer NOT NULL,
    counter integer NOT NULL,
    call_path integer,
    thread integer,
    phase integer,
    sample_count bigint NOT NULL,
    minimum double precision,
    maximum double precision,
    mean double precision,
    deviation double precision,
    sum_of_squares double precision,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, counter) REFERENCES counter
    , FOREIGN KEY (trial, call_path) REFERENCES call_path
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

-- The timed entries to the tag in a context, in nanoseconds.
CREATE TABLE latency (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    thread integer,
    context integer,
    phase integer,
    entries bigint NOT NULL,
    wall_time bigint NOT NULL, -- While the tag was the innermost of its level.
    cpu_time bigint NOT NULL,
    total_wall_time bigint NOT NULL,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, context) REFERENCES context
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

CREATE TABLE latency_bucket (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    latency integer NOT NULL,
    id integer NOT NULL,
    duration bigint NOT NULL,
    entries bigint NOT NULL,
    PRIMARY KEY (trial, latency, id)
    /*sqlite
    , FOREIGN KEY (trial, latency) REFERENCES latency
    */
) /*sqlite WITHOUT ROWID */;

-- What a statement's operand was. No value occurred more than error times beyond its count.
CREATE TABLE value_site (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    id integer NOT NULL,
    call_path integer, -- Its block tells the statement.
    thread integer,
    context integer,
    phase integer,
    kind integer NOT NULL, -- 0 a call's target, 1 a switch's operand, 2 a divisor, 3 a size.
    executions bigint NOT NULL,
    error bigint NOT NULL,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, call_path) REFERENCES call_path
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, context) REFERENCES context
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

CREATE TABLE value_count (
    trial integer NOT NULL /*sqlite REFERENCES trial */,
    value_site integer NOT NULL,
    id integer NOT NULL,
    value text, -- A number, or the name of a function.
    occurrences bigint NOT NULL,
    PRIMARY KEY (trial, value_site, id)
    /*sqlite
    , FOREIGN KEY (trial, value_site) REFERENCES value_site
    */
) /*sqlite WITHOUT ROWID */;

-- Statistics over the threads that have the name, made from the values. The deviation divides by
-- their number.
CREATE TABLE summary (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    -- function, symbol, path or level:NAME; empty for the whole trial. 'function name' and 'symbol name'
    -- have the sums of the functions that share a name.
    key text NOT NULL,
    name text NOT NULL, -- Empty for none.
    metric integer NOT NULL,
    thread_count integer NOT NULL,
    whole_total bigint, -- The exclusive total of a metric that counts things.
    exclusive_total double precision,
    exclusive_mean double precision,
    exclusive_deviation double precision,
    exclusive_minimum double precision,
    exclusive_maximum double precision,
    inclusive_total double precision,
    inclusive_mean double precision,
    inclusive_deviation double precision,
    inclusive_minimum double precision,
    inclusive_maximum double precision,
    PRIMARY KEY (trial, key, id)
    /*sqlite
    , FOREIGN KEY (trial, metric) REFERENCES metric
    */
) /*sqlite WITHOUT ROWID */;

-- PostgreSQL cannot index long text. Queries test all of it too, as name || '' = $1: of a bare
-- column SQLite would make a constant, and then not use the index.
CREATE INDEX summary_by_name ON summary (substr(name, 1, 200));

-- METADATA AND VIEWS

CREATE TABLE metadata (
    trial integer NOT NULL REFERENCES trial ON DELETE CASCADE,
    id integer NOT NULL,
    parent integer, -- The object or array that it is in.
    key text NOT NULL, -- The names from the top, joined by dots.
    name text, -- In its parent; null in an array.
    kind text NOT NULL, -- text, number, boolean, null, object or array.
    value text,
    number double precision, -- The value, if it reads as a number;
    moment double precision, -- or as a date, in seconds since 1970.
    origin text NOT NULL, -- input, user or store.
    scope text, -- thread, timer or phase; null for the trial.
    thread integer,
    timer integer,
    phase integer,
    PRIMARY KEY (trial, id)
    /*sqlite
    , FOREIGN KEY (trial, parent) REFERENCES metadata
    , FOREIGN KEY (trial, thread) REFERENCES thread
    , FOREIGN KEY (trial, timer) REFERENCES timer
    , FOREIGN KEY (trial, phase) REFERENCES phase
    */
) /*sqlite WITHOUT ROWID */;

CREATE INDEX metadata_by_key ON metadata (substr(key, 1, 200));

CREATE VIEW primary_metadata AS
    SELECT trial, key, value, number, moment FROM metadata
    WHERE scope IS NULL AND parent IS NULL AND value IS NOT NULL;

CREATE VIEW secondary_metadata AS
    SELECT * FROM metadata WHERE scope IS NOT NULL OR parent IS NOT NULL OR value IS NULL;

-- A view has those of its parent's trials that meet all its conditions, or any.
CREATE TABLE trial_view (
    id integer PRIMARY KEY /*postgresql GENERATED ALWAYS AS IDENTITY */,
    name text NOT NULL UNIQUE,
    parent integer REFERENCES trial_view,
    takes_any smallint NOT NULL
);

CREATE TABLE view_condition (
    trial_view integer NOT NULL REFERENCES trial_view ON DELETE CASCADE,
    id integer NOT NULL,
    key text NOT NULL,
    test text NOT NULL,
    value text NOT NULL,
    upper_value text,
    PRIMARY KEY (trial_view, id)
);

-- Deleting a trial's run deletes all its data but its metadata, from any client.
/*sqlite CREATE TRIGGER delete_data BEFORE DELETE ON run */
/*postgresql CREATE FUNCTION delete_data() RETURNS trigger LANGUAGE plpgsql
    SET search_path FROM CURRENT AS $$ */
BEGIN
    DELETE FROM summary WHERE trial = OLD.trial;
    DELETE FROM value_count WHERE trial = OLD.trial;
    DELETE FROM value_site WHERE trial = OLD.trial;
    DELETE FROM latency_bucket WHERE trial = OLD.trial;
    DELETE FROM latency WHERE trial = OLD.trial;
    DELETE FROM counter_value WHERE trial = OLD.trial;
    DELETE FROM counter WHERE trial = OLD.trial;
    DELETE FROM timer_value WHERE trial = OLD.trial;
    DELETE FROM call_data WHERE trial = OLD.trial;
    DELETE FROM sample WHERE trial = OLD.trial;
    DELETE FROM tally WHERE trial = OLD.trial;
    DELETE FROM snapshot WHERE trial = OLD.trial;
    DELETE FROM phase WHERE trial = OLD.trial;
    DELETE FROM flow WHERE trial = OLD.trial;
    DELETE FROM context_member WHERE trial = OLD.trial;
    DELETE FROM context WHERE trial = OLD.trial;
    DELETE FROM tag WHERE trial = OLD.trial;
    DELETE FROM level WHERE trial = OLD.trial;
    DELETE FROM call_path WHERE trial = OLD.trial;
    DELETE FROM metric WHERE trial = OLD.trial;
    DELETE FROM thread WHERE trial = OLD.trial;
    DELETE FROM process WHERE trial = OLD.trial;
    DELETE FROM node WHERE trial = OLD.trial;
    DELETE FROM timer_group WHERE trial = OLD.trial;
    DELETE FROM timer WHERE trial = OLD.trial;
    DELETE FROM file WHERE trial = OLD.trial;
    DELETE FROM notice WHERE trial = OLD.trial;
    DELETE FROM recording_part WHERE trial = OLD.trial;
    DELETE FROM input WHERE trial = OLD.trial;
    /*postgresql RETURN OLD; */
END;
/*postgresql $$;
CREATE TRIGGER delete_data BEFORE DELETE ON run FOR EACH ROW EXECUTE FUNCTION delete_data();
*/

-- SQLite cascades only for the clients that ask it to.
/*sqlite
CREATE TRIGGER delete_trial BEFORE DELETE ON trial
BEGIN
    DELETE FROM metadata WHERE trial = OLD.id;
    DELETE FROM run WHERE trial = OLD.id;
END;
*/
