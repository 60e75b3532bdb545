-- to decide
SELECT CASE WHEN NOT (((amount * 2)::!numeric(10,2))::!numeric(28,2) <=> (amount * 2)) THEN 0 WHEN ("amount" <=> CAST((amount * 2) AS numeric(10,2))) THEN -2 ELSE -1 END AS vtm_verdict, CASE WHEN NOT (((amount * 2)::!numeric(10,2))::!numeric(28,2) <=> (amount * 2)) THEN CAST((amount * 2) AS VARCHAR(2000)) WHEN ("amount" <=> CAST((amount * 2) AS numeric(10,2))) THEN '' END AS vtm_example
FROM "dw"."orders"
WHERE (lsn > 7)
  AND COALESCE(HASH("id"), 0) % 8 + 1 = 3;

-- updating: must count 20000
UPDATE /*+DIRECT, LABEL(vtm_update)*/ "dw"."orders" SET "amount" = CAST((amount * 2) AS numeric(10,2)), "note" = CAST('doubled' AS varchar(20))
WHERE (lsn > 7)
  AND COALESCE(HASH("id"), 0) % 8 + 1 = 3
  AND CASE WHEN (lsn > 7) THEN NOT (("amount" <=> CAST((amount * 2) AS numeric(10,2)))) ELSE FALSE END;
