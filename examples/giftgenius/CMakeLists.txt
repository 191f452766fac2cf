# weir_base is here only to read and write JSON: a command needs no Weir library.
add_executable(giftgenius catalogue.cpp main.cpp search.cpp)
target_link_libraries(giftgenius PRIVATE weir_base)
