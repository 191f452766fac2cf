weir_module(net USES weir_base Boost::url OpenSSL::SSL Threads::Threads)
