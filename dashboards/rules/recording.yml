# Recording rules for your own queries and reports. Neither the dashboards nor the
# alerts need them. A ratio has no series where its divisor is 0.
groups:
  - name: vtm-write-amplification
    rules:
      - record: table:vtm_loaded_bytes:rate1h
        expr: rate(vtm_table_loaded_bytes_total[1h])

      - record: table:vtm_written_bytes:rate1h
        expr: rate(vtm_table_loaded_bytes_total[1h]) + rate(vtm_table_rewritten_bytes_total[1h])

      - record: table:vtm_written_per_loaded_bytes:ratio_rate1h
        expr: table:vtm_written_bytes:rate1h / (table:vtm_loaded_bytes:rate1h > 0)

      # From the schemas' counters, which include the tables past --max-tables.
      - record: instance:vtm_loaded_bytes:rate1h
        expr: sum without (schema) (rate(vtm_schema_loaded_bytes_total[1h]))

      - record: instance:vtm_written_bytes:rate1h
        expr: sum without (schema) (rate(vtm_schema_loaded_bytes_total[1h]) + rate(vtm_schema_rewritten_bytes_total[1h]))

      - record: instance:vtm_written_per_loaded_bytes:ratio_rate1h
        expr: instance:vtm_written_bytes:rate1h / (instance:vtm_loaded_bytes:rate1h > 0)

  - name: vtm-dead-rows
    rules:
      - record: table:vtm_deleted_per_stored_rows:ratio
        expr: vtm_table_deleted_rows / (vtm_table_live_rows + vtm_table_deleted_rows > 0)

      - record: table:vtm_purgeable_per_stored_rows:ratio
        expr: vtm_table_purgeable_rows / (vtm_table_live_rows + vtm_table_deleted_rows > 0)

      - record: table:vtm_dead_per_used_bytes:ratio
        expr: vtm_table_dead_bytes / (vtm_table_used_bytes > 0)

      - record: instance:vtm_dead_bytes:sum
        expr: sum without (schema) (vtm_schema_dead_bytes)
