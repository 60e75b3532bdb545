-- to decide
INSERT /*+LABEL(vtm_split)*/ INTO delta ("id", "vtm_verdict", "amount")
SELECT "id", "vtm_verdict", CASE WHEN "vtm_verdict" = 'changed' THEN "amount" END FROM (
SELECT s."id", CASE WHEN (t."amount" <=> s."amount") THEN 'unchanged' ELSE 'changed' END AS "vtm_verdict", s."amount"
FROM winners s JOIN "dw"."orders" t ON t."id" = s."id"
WHERE t."id" BETWEEN 100 AND 199
) compared;

-- writing the changed rows: must count 2
UPDATE /*+LABEL(vtm_update)*/ "dw"."orders" AS t SET "amount" = s."amount"
FROM delta s
WHERE t."id" = s."id"
  AND s."vtm_verdict" = 'changed'
  AND t."id" BETWEEN 100 AND 199;

-- inserting the new rows: must count 1
INSERT /*+LABEL(vtm_insert)*/ INTO "dw"."orders" ("id", "amount")
SELECT s."id", s."amount"
FROM winners s
WHERE NOT EXISTS (SELECT 1 FROM delta vtm_d WHERE vtm_d."id" = s."id");
