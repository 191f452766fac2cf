find_package(SQLite3 3.40 REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB statements CONFIGURE_DEPENDS sql/*.sql)
weir_embed(store/sqlite/sql.hpp weir::sqlite::embedded ${statements})

weir_module(store_sqlite USES weir_store_layout weir_log SQLite::SQLite3 ZLIB::ZLIB TESTS_USE weir_store_contract)
