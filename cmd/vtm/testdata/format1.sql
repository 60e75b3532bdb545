-- A database as the build of commit c9e393b left it: its journal, row for row, and the tables that its runs changed.
-- The runs named *-half stopped after the first of three slices. Fingerprints hold table ids, so the order matters.
CREATE TABLE bumped (id INT PRIMARY KEY, v INT);
CREATE TABLE grouped (status VARCHAR(5), v INT);
CREATE TABLE filed (id INT PRIMARY KEY, amount NUMERIC(9,2), note VARCHAR(10), seen INT);
CREATE TABLE queried (id INT PRIMARY KEY, v INT);
CREATE TABLE drained (id INT PRIMARY KEY, v INT);
CREATE TABLE stage (id INT, v INT);
CREATE TABLE numbers (n INT);
CREATE TABLE copied (n INT PRIMARY KEY);
INSERT INTO numbers VALUES (1), (2), (3), (4), (5), (6), (7), (8), (9), (10), (11), (12);
INSERT INTO bumped SELECT n, CASE WHEN n IN (4, 5, 6, 7, 9) THEN 101 ELSE 100 END FROM numbers;
INSERT INTO grouped SELECT 's' || CAST(n % 6 AS VARCHAR(3)), CASE WHEN n % 6 = 0 THEN 1 ELSE 0 END FROM numbers;
INSERT INTO filed VALUES (1, 1.5, 'a', NULL), (2, 2.5, 'b', NULL), (3, NULL, 'c', NULL), (4, 40, 'd', 1), (5, 50, 'e', 1), (6, 60, 'f', 1), (7, 70, NULL, 1), (9, 90, NULL, 1);
INSERT INTO queried SELECT n, n * n FROM numbers WHERE n IN (4, 5, 6, 7, 9);
INSERT INTO drained SELECT n, n * 10 FROM numbers WHERE n IN (4, 5, 6, 7, 9);
INSERT INTO stage SELECT n, n * 10 FROM numbers WHERE n NOT IN (4, 5, 6, 7, 9);
INSERT INTO copied SELECT n FROM numbers;
CREATE SCHEMA vtm;
CREATE TABLE vtm.runs (
    format_version       INT NOT NULL,
    recorded_at          TIMESTAMPTZ NOT NULL,
    user_name            VARCHAR(128),
    run_id               VARCHAR(128) NOT NULL,
    attempt_id           VARCHAR(32) NOT NULL,
    command_name         VARCHAR(32) NOT NULL,
    event_name           VARCHAR(32) NOT NULL,
    outcome              VARCHAR(32),
    error_code           INT,
    table_schema         VARCHAR(512),
    table_name           VARCHAR(128),
    table_id             INT,
    task_name            VARCHAR(32),
    fingerprint          VARCHAR(64),
    slice_number         INT,
    slice_count          INT,
    merge_plan           VARCHAR(32),
    duration_ms          INT,
    rows_read            INT,
    rows_duplicate       INT,
    rows_inserted        INT,
    rows_updated         INT,
    rows_unchanged       INT,
    rows_drained         INT,
    written_bytes        INT,
    containers_added     INT,
    delete_vectors_added INT,
    rewrite_debt_bytes   INT,
    rewritten_bytes      INT,
    reclaimed_bytes      INT
) ORDER BY run_id, recorded_at SEGMENTED BY HASH(run_id, recorded_at) ALL NODES;
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:35.715838+00', 'dbadmin', '22f0722077e8516d', '22f0722077e8516d', 'init', 'init', NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:35.819297+00', 'dbadmin', 'update-done', '593eab06ac0bb729', 'update', 'commit', NULL, NULL, 'public', 'bumped', 45035996273704990, NULL, 'a745c3ac4737451ae33ae4431486b6d6ba0ed2655094db2c951e76e5404528c7', 1, 3, 'not_optimized', 85, 5, 0, 0, 5, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:35.874619+00', 'dbadmin', 'update-done', '593eab06ac0bb729', 'update', 'commit', NULL, NULL, 'public', 'bumped', 45035996273704990, NULL, 'a745c3ac4737451ae33ae4431486b6d6ba0ed2655094db2c951e76e5404528c7', 2, 3, 'not_optimized', 55, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:35.926519+00', 'dbadmin', 'update-done', '593eab06ac0bb729', 'update', 'commit', 'success', NULL, 'public', 'bumped', 45035996273704990, NULL, 'a745c3ac4737451ae33ae4431486b6d6ba0ed2655094db2c951e76e5404528c7', 3, 3, 'not_optimized', 51, 7, 0, 0, 7, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:35.9717+00', 'dbadmin', 'update-done', '593eab06ac0bb729', 'update', 'end', 'success', NULL, 'public', 'bumped', 45035996273704990, NULL, 'a745c3ac4737451ae33ae4431486b6d6ba0ed2655094db2c951e76e5404528c7', NULL, 3, 'not_optimized', 45, NULL, NULL, NULL, NULL, NULL, NULL, 960, 12, 12, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.08489+00', 'dbadmin', 'merge-done', 'f3aa88db1cecae86', 'merge', 'commit', NULL, NULL, 'public', 'filed', 45035996273705000, NULL, '43b77ca5d060a94a4e11ef4d323bad69db99585afbd1eeec699bb0daa3d4b422', 1, 3, 'optimized', 95, 3, 0, 3, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.137169+00', 'dbadmin', 'merge-done', 'f3aa88db1cecae86', 'merge', 'commit', NULL, NULL, 'public', 'filed', 45035996273705000, NULL, '43b77ca5d060a94a4e11ef4d323bad69db99585afbd1eeec699bb0daa3d4b422', 2, 3, 'optimized', 52, 0, 0, 0, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.193859+00', 'dbadmin', 'merge-done', 'f3aa88db1cecae86', 'merge', 'commit', 'success', NULL, 'public', 'filed', 45035996273705000, NULL, '43b77ca5d060a94a4e11ef4d323bad69db99585afbd1eeec699bb0daa3d4b422', 3, 3, 'optimized', 56, 3, 0, 3, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.24109+00', 'dbadmin', 'merge-done', 'f3aa88db1cecae86', 'merge', 'end', 'success', NULL, 'public', 'filed', 45035996273705000, NULL, '43b77ca5d060a94a4e11ef4d323bad69db99585afbd1eeec699bb0daa3d4b422', NULL, 3, 'optimized', 46, NULL, NULL, NULL, NULL, NULL, NULL, 1068, 8, 0, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.343317+00', 'dbadmin', 'table-done', '606105066451c69d', 'merge', 'commit', 'success', NULL, 'public', 'copied', 45035996273705026, NULL, '9019c7ea5b35ba3e8389240d69dbc5383d036bcf43a0b5064354e0f6d1d57ae8', 1, 1, 'optimized', 83, 12, 0, 12, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.394636+00', 'dbadmin', 'table-done', '606105066451c69d', 'merge', 'end', 'success', NULL, 'public', 'copied', 45035996273705026, NULL, '9019c7ea5b35ba3e8389240d69dbc5383d036bcf43a0b5064354e0f6d1d57ae8', NULL, 1, 'optimized', 51, NULL, NULL, NULL, NULL, NULL, NULL, 336, 6, 0, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.604191+00', 'dbadmin', '0ec5e5d24ed631ef', '0ec5e5d24ed631ef', 'maintain', 'end', 'success', NULL, 'public', 'bumped', 45035996273704990, 'mergeout', NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 528, 288);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.717956+00', 'dbadmin', '6879216950455ab9', '6879216950455ab9', 'maintain', 'end', 'success', NULL, 'public', 'bumped', 45035996273704990, 'mergeout', NULL, NULL, NULL, NULL, 0, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 528, 288);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.826987+00', 'dbadmin', 'update-half', 'e32a814bb61c8632', 'update', 'commit', NULL, NULL, 'public', 'bumped', 45035996273704990, NULL, '5a34ba9600368ef2bd87b43d749a456cab87734557a6e20f00d5d20bf80af646', 1, 3, 'not_optimized', 91, 5, 0, 0, 5, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:36.948518+00', 'dbadmin', 'update-half', 'e32a814bb61c8632', 'update', 'end', 'partial', NULL, 'public', 'bumped', 45035996273704990, NULL, '5a34ba9600368ef2bd87b43d749a456cab87734557a6e20f00d5d20bf80af646', NULL, 3, 'not_optimized', 121, NULL, NULL, NULL, NULL, NULL, NULL, 304, 4, 4, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.053646+00', 'dbadmin', 'grouped-half', 'f701f2b68826aede', 'update', 'commit', NULL, NULL, 'public', 'grouped', 45035996273704996, NULL, 'dd964beabcf3fc112242826b8109f8d3e9a2b05ad040d1aed0a71e923e0266ed', 1, 3, 'not_optimized', 86, 2, 0, 0, 2, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.169193+00', 'dbadmin', 'grouped-half', 'f701f2b68826aede', 'update', 'end', 'partial', NULL, 'public', 'grouped', 45035996273704996, NULL, 'dd964beabcf3fc112242826b8109f8d3e9a2b05ad040d1aed0a71e923e0266ed', NULL, 3, 'not_optimized', 115, NULL, NULL, NULL, NULL, NULL, NULL, 68, 1, 1, 44, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.315753+00', 'dbadmin', 'merge-half', '59ef421e3b0bc844', 'merge', 'commit', NULL, NULL, 'public', 'filed', 45035996273705000, NULL, '7adb24373bdd68e761b546d984a02f38859d73b4f927ed9d85488107062f3aac', 1, 3, 'optimized', 125, 5, 0, 2, 3, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.435287+00', 'dbadmin', 'merge-half', '59ef421e3b0bc844', 'merge', 'end', 'partial', NULL, 'public', 'filed', 45035996273705000, NULL, '7adb24373bdd68e761b546d984a02f38859d73b4f927ed9d85488107062f3aac', NULL, 3, 'optimized', 119, NULL, NULL, NULL, NULL, NULL, NULL, 557, 4, 3, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.545646+00', 'dbadmin', 'query-half', 'dfb354ccc02d8ba2', 'merge', 'commit', NULL, NULL, 'public', 'queried', 45035996273705006, NULL, '117db5e6447adf0f3bd05548c92061eaf42e372240647736c22d572232998965', 1, 3, 'optimized', 90, 5, 0, 5, 0, 0, 0, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.676456+00', 'dbadmin', 'query-half', 'dfb354ccc02d8ba2', 'merge', 'end', 'partial', NULL, 'public', 'queried', 45035996273705006, NULL, '117db5e6447adf0f3bd05548c92061eaf42e372240647736c22d572232998965', NULL, 3, 'optimized', 130, NULL, NULL, NULL, NULL, NULL, NULL, 304, 4, 0, 0, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:37.889828+00', 'dbadmin', 'drain-half', '902b599b4b161f6d', 'merge', 'commit', NULL, NULL, 'public', 'drained', 45035996273705012, NULL, 'dc11d72b7be6ee53a1743c8878d7bbeee7fb55e7280760be9e85e5671d5162e9', 1, 3, 'optimized', 189, 5, 0, 5, 0, 0, 5, NULL, NULL, NULL, NULL, NULL, NULL);
INSERT INTO vtm.runs VALUES (1, '2026-12-31 16:48:38.080859+00', 'dbadmin', 'drain-half', '902b599b4b161f6d', 'merge', 'end', 'partial', NULL, 'public', 'drained', 45035996273705012, NULL, 'dc11d72b7be6ee53a1743c8878d7bbeee7fb55e7280760be9e85e5671d5162e9', NULL, 3, 'optimized', 190, NULL, NULL, NULL, NULL, NULL, NULL, 304, 4, 0, 0, NULL, NULL);
