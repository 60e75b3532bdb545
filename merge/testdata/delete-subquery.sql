-- deleting: must count 2
DELETE /*+LABEL(vtm_delete)*/ FROM "dw"."orders"
WHERE "id" BETWEEN 100 AND 199
  AND ("id", COALESCE(HASH("amount"), 0)) IN (SELECT "vtm_name_0", "vtm_name_1" FROM picked WHERE vtm_verdict = -1);
