pkg_check_modules(libpq REQUIRED IMPORTED_TARGET libpq>=14)

file(GLOB scripts CONFIGURE_DEPENDS sql/*.sql)
weir_embed(store/postgres/sql.hpp weir::postgres::embedded ${scripts})

weir_module(store_postgres USES weir_store_layout weir_store_remote PkgConfig::libpq
            TESTS_USE weir_store_contract weir_store_testing)
