-- deleting: must count 2
DELETE /*+LABEL(vtm_delete)*/ FROM "dw"."orders"
WHERE (lsn > 7)
  AND COALESCE(HASH("id"), 0) % 8 + 1 = 3;
