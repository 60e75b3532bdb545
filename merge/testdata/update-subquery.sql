-- to decide
SELECT "id", COALESCE(HASH("amount", "lsn"), 0), CASE WHEN NOT (((amount * 2)::!numeric(10,2))::!numeric(28,2) <=> (amount * 2)) THEN 0 WHEN ("amount" <=> CAST((amount * 2) AS numeric(10,2))) THEN -2 ELSE -1 END AS vtm_verdict, CASE WHEN NOT (((amount * 2)::!numeric(10,2))::!numeric(28,2) <=> (amount * 2)) THEN CAST((amount * 2) AS VARCHAR(2000)) WHEN ("amount" <=> CAST((amount * 2) AS numeric(10,2))) THEN '' END AS vtm_example
FROM "dw"."orders"
WHERE (lsn IN (SELECT lsn FROM bad));

-- updating: must count 2
UPDATE /*+LABEL(vtm_update)*/ "dw"."orders" SET "amount" = CAST((amount * 2) AS numeric(10,2)), "note" = CAST('doubled' AS varchar(20))
WHERE "id" BETWEEN 100 AND 199
  AND ("id", COALESCE(HASH("amount", "lsn"), 0)) IN (SELECT "vtm_name_0", "vtm_name_1" FROM picked WHERE vtm_verdict = -1);
