#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <vector>

#include "catalogue.hpp"

namespace giftgenius {

struct Recipient {
  std::string name;
  std::vector<std::string> interests;
  Cents budget = 0;  // For all their gifts together.
};

struct Gift {
  const Product* product;
  std::string interest;  // The one that it suits.
};

// Finds gifts in three stages, each taken a step at a time so that the caller can report progress: index()
// every product in order, score() every product, then choose() for each recipient. Both lists must outlive
// it.
class Search {
 public:
  Search(const std::vector<Product>& products, const std::vector<Recipient>& recipients);

  void index(std::size_t product);
  void score(std::size_t product);
  // Up to three gifts that are unlike each other and together fit the budget.
  [[nodiscard]] std::vector<Gift> choose(std::size_t recipient) const;

  // The hashes of a text's stemmed words, sorted.
  using Words = std::vector<std::size_t>;

 private:
  struct Candidate {
    std::size_t product;
    double score;
  };
  // One interest of one recipient. It keeps its best candidates in each band of price, so that there is
  // something to choose however much of the budget is left.
  struct Wish {
    std::string interest;
    Words words;
    std::vector<double> weights;  // Of each word; they add up to 1.
    std::array<std::vector<Candidate>, 8> bands;
  };

  void weigh_wishes();
  [[nodiscard]] double likeness(std::size_t product, std::size_t other) const;

  const std::vector<Product>& products_;
  const std::vector<Recipient>& recipients_;
  std::vector<Words> texts_;                                    // By product.
  std::unordered_map<std::size_t, std::size_t> products_with_;  // By word.
  std::vector<std::vector<Wish>> wishes_;                       // By recipient.
};

}  // namespace giftgenius
