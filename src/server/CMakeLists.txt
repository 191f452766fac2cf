weir_module(server USES
  weir_api
  weir_mcp
  weir_monitoring
  weir_store_redis
  weir_store_sqlite
)
