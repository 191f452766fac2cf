#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace giftgenius {

using Cents = std::int64_t;

struct Product {
  std::string name, description;
  std::vector<std::string> tags;
  Cents price = 0;
  double rating = 0;  // Out of 5.
};

// Made-up products, the same ones each time.
std::vector<Product> sample_catalogue(std::size_t size);

}  // namespace giftgenius
