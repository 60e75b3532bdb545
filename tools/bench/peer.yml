# The peer's configuration: vtm's series for each table and projection, from
# plain SQL. It holds for the generated fleet, where all projections are
# segmented and all nodes up. SQL cannot give the five counters, so they are 0.
global:
  min_interval: $CACHE
  scrape_timeout: 10m
target:
  data_source_name: $DSN
  collectors: [storage]
collectors:
  - collector_name: storage
    metrics:
      - {metric_name: vtm_table_live_rows, values: [live_rows], type: gauge, help: Live rows., query_ref: tables, key_labels: &table [schema, table]}
      - {metric_name: vtm_table_deleted_rows, values: [deleted_rows], type: gauge, help: Deleted rows., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_purgeable_rows, values: [purgeable_rows], type: gauge, help: Purgeable rows., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_used_bytes, values: [used_bytes], type: gauge, help: Bytes., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_ros_containers, values: [containers], type: gauge, help: Containers., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_delete_vectors, values: [vectors], type: gauge, help: Vectors., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_reclaimable_bytes, values: [reclaimable], type: gauge, help: Reclaimable bytes., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_dead_bytes, values: [dead], type: gauge, help: Dead bytes., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_held_bytes, values: [held], type: gauge, help: Held bytes., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_purge_rewrite_bytes, values: [purge_rewrite], type: gauge, help: Purge rewrite., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_rewrite_debt_bytes, values: [debt], type: gauge, help: Rewrite debt., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_loaded_bytes_total, values: [nothing], type: counter, help: Always 0., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_rewritten_bytes_total, values: [nothing], type: counter, help: Always 0., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_estimated_bytes_total, values: [nothing], type: counter, help: Always 0., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_cost_gaps_total, values: [nothing], type: counter, help: Always 0., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_table_purged_rows_total, values: [nothing], type: counter, help: Always 0., query_ref: tables, key_labels: *table}
      - {metric_name: vtm_projection_ros_containers, values: [containers], type: gauge, help: Containers., query_ref: projections, key_labels: &projection [schema, table, projection]}
      - {metric_name: vtm_projection_delete_vectors, values: [vectors], type: gauge, help: Vectors., query_ref: projections, key_labels: *projection}
      - {metric_name: vtm_projection_pushback_ratio, values: [pushback], type: gauge, help: Pushback., query_ref: projections, key_labels: *projection}
      - {metric_name: vtm_projection_partitions, values: [n_keys], type: gauge, help: Partitions., query_ref: partitions, key_labels: *projection}
    queries:
      - query_name: tables
        query: |
          SELECT p.projection_schema AS "schema", p.anchor_table_name AS "table",
            MAX(s.live_rows) AS live_rows, MAX(s.deleted_rows) AS deleted_rows, MAX(s.purgeable_rows) AS purgeable_rows,
            SUM(s.used_bytes) AS used_bytes, SUM(s.containers) AS containers, SUM(s.vectors) AS vectors,
            SUM(s.reclaimable) AS reclaimable, SUM(s.debt) AS debt, SUM(s.dead) AS dead, SUM(s.dead - s.reclaimable) AS held,
            SUM(s.purge_rewrite) AS purge_rewrite, 0 AS nothing
          FROM (
            SELECT c.projection_id, SUM(c.total_row_count - c.deleted_row_count) AS live_rows, SUM(c.deleted_row_count) AS deleted_rows,
              SUM(COALESCE(v.purgeable_rows, 0)) AS purgeable_rows, SUM(c.used_bytes) AS used_bytes,
              COUNT(*) AS containers, SUM(c.delete_vector_count) AS vectors,
              SUM(c.used_bytes::FLOAT / c.total_row_count * COALESCE(v.purgeable_rows, 0))::INT AS reclaimable,
              SUM(c.used_bytes::FLOAT / c.total_row_count * c.deleted_row_count)::INT AS dead,
              SUM(CASE WHEN v.purgeable_rows > 0
                THEN c.used_bytes::FLOAT / c.total_row_count * (c.total_row_count - v.purgeable_rows) ELSE 0 END)::INT AS purge_rewrite,
              SUM(CASE WHEN c.deleted_row_count > 0
                THEN c.used_bytes::FLOAT / c.total_row_count * (c.total_row_count - c.deleted_row_count) ELSE 0 END)::INT AS debt
            FROM v_monitor.storage_containers c
            LEFT JOIN (
              SELECT d.node_name, d.storage_oid, SUM(d.deleted_row_count) AS purgeable_rows
              FROM v_monitor.delete_vectors d CROSS JOIN v_monitor.system e
              WHERE d.end_epoch <= e.ahm_epoch GROUP BY d.node_name, d.storage_oid
            ) v ON v.node_name = c.node_name AND v.storage_oid = c.storage_oid
            GROUP BY c.projection_id
          ) s JOIN v_catalog.projections p ON p.projection_id = s.projection_id
          GROUP BY p.projection_schema, p.anchor_table_name
      - query_name: projections
        query: |
          SELECT p.projection_schema AS "schema", p.anchor_table_name AS "table", p.projection_name AS "projection",
            MAX(n.containers) AS containers, MAX(n.vectors) AS vectors,
            MAX(n.containers + n.vectors::FLOAT / w.projection_column_count) / 1024 AS pushback
          FROM (
            SELECT projection_id, node_name, COUNT(*) AS containers, SUM(delete_vector_count) AS vectors
            FROM v_monitor.storage_containers GROUP BY projection_id, node_name
          ) n
          JOIN v_monitor.projection_storage w ON w.projection_id = n.projection_id AND w.node_name = n.node_name
          JOIN v_catalog.projections p ON p.projection_id = n.projection_id
          GROUP BY p.projection_schema, p.anchor_table_name, p.projection_name
      - query_name: partitions
        query: |
          SELECT p.projection_schema AS "schema", p.anchor_table_name AS "table", p.projection_name AS "projection", MAX(n.n_keys) AS n_keys
          FROM (
            SELECT projection_id, node_name, COUNT(DISTINCT partition_key) AS n_keys
            FROM v_monitor.partitions GROUP BY projection_id, node_name
          ) n JOIN v_catalog.projections p ON p.projection_id = n.projection_id
          GROUP BY p.projection_schema, p.anchor_table_name, p.projection_name
