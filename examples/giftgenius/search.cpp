#include "search.hpp"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <functional>
#include <iterator>
#include <numeric>
#include <string_view>

namespace giftgenius {
namespace {

constexpr std::size_t max_gifts = 3;

// Crude, but enough for "biking" to find "bikes".
std::string_view stem_of(std::string_view word) {
  for (const std::string_view ending : {"s", "ing", "er", "e"}) {
    if (word.ends_with(ending) && word.size() >= ending.size() + 3) word.remove_suffix(ending.size());
  }
  return word;
}

Search::Words words_of(std::string_view text) {
  Search::Words words;
  std::string word;
  for (const unsigned char byte : std::string{text} + ' ') {
    if (byte >= 0x80 || std::isalnum(byte) != 0) {
      word += static_cast<char>(std::tolower(byte));
      continue;
    }
    if (word.size() > 1) words.push_back(std::hash<std::string_view>{}(stem_of(word)));
    word.clear();
  }
  std::ranges::sort(words);
  words.erase(std::unique(words.begin(), words.end()), words.end());
  return words;
}

double relevance(const Search::Words& wanted, const std::vector<double>& weights, const Search::Words& text) {
  double found = 0;
  for (std::size_t at = 0; at < wanted.size(); ++at) {
    if (std::binary_search(text.begin(), text.end(), wanted[at])) found += weights[at];
  }
  return found;
}

}  // namespace

Search::Search(const std::vector<Product>& products, const std::vector<Recipient>& recipients)
    : products_{products}, recipients_{recipients}, texts_(products.size()) {
  for (const Recipient& recipient : recipients) {
    std::vector<Wish>& wishes = wishes_.emplace_back();
    for (const std::string& interest : recipient.interests) wishes.push_back({interest, words_of(interest)});
  }
}

void Search::index(std::size_t product) {
  std::string text = products_[product].name + ' ' + products_[product].description;
  for (const std::string& tag : products_[product].tags) text.append(" ").append(tag);
  texts_[product] = words_of(text);
  for (const std::size_t word : texts_[product]) ++products_with_[word];
  if (product + 1 == products_.size()) weigh_wishes();
}

// The rarer a word is in the catalogue, the more it says.
void Search::weigh_wishes() {
  const auto all = static_cast<double>(products_.size());
  for (std::vector<Wish>& wishes : wishes_) {
    for (Wish& wish : wishes) {
      for (const std::size_t word : wish.words) {
        const auto having = static_cast<double>(products_with_[word]);
        wish.weights.push_back(std::log(1 + all / (1 + having)));
      }
      const double total = std::reduce(wish.weights.begin(), wish.weights.end());
      for (double& weight : wish.weights) weight /= total;
    }
  }
}

void Search::score(std::size_t product) {
  const Cents price = products_[product].price;
  for (std::size_t recipient = 0; recipient < recipients_.size(); ++recipient) {
    const Cents budget = recipients_[recipient].budget;
    if (price > budget) continue;
    for (Wish& wish : wishes_[recipient]) {
      const double match = relevance(wish.words, wish.weights, texts_[product]);
      if (match == 0) continue;
      const Candidate candidate{product, match * match * (5 + products_[product].rating)};
      auto& best = wish.bands.at(static_cast<std::size_t>(price * std::ssize(wish.bands) / (budget + 1)));
      best.insert(std::ranges::upper_bound(best, candidate.score, std::greater{}, &Candidate::score),
                  candidate);
      if (best.size() > max_gifts) best.pop_back();
    }
  }
}

// From 0 to 1, which is for the same name.
double Search::likeness(std::size_t product, std::size_t other) const {
  const Words one = words_of(products_[product].name), two = words_of(products_[other].name);
  if (one == two) return 1;
  Words shared;
  std::ranges::set_intersection(one, two, std::back_inserter(shared));
  return static_cast<double>(shared.size()) / static_cast<double>(std::max(one.size(), two.size()));
}

std::vector<Gift> Search::choose(std::size_t recipient) const {
  struct Pick {
    std::size_t product = 0;
    const Wish* wish = nullptr;
    double worth = 0;
  };
  std::vector<Pick> picks;
  Cents left = recipients_[recipient].budget;

  // A gift is worth less for being like one already picked, for serving the same interest, and for being far
  // from its share of the money.
  const auto worth = [&](const Candidate& candidate, const Wish& wish) {
    const Cents price = products_[candidate.product].price;
    if (price > left) return 0.0;
    const double share = static_cast<double>(left) / static_cast<double>(max_gifts - picks.size());
    double value = candidate.score / (4 + std::abs(static_cast<double>(price) - share) / (share + 1));
    for (const Pick& pick : picks) {
      value *= (1 - likeness(candidate.product, pick.product)) * (pick.wish == &wish ? 0.5 : 1);
    }
    return value;
  };

  std::vector<Gift> gifts;
  while (picks.size() < max_gifts) {
    Pick best;
    for (const Wish& wish : wishes_[recipient]) {
      for (const auto& band : wish.bands) {
        for (const Candidate& candidate : band) {
          const double value = worth(candidate, wish);
          if (value > best.worth) best = {candidate.product, &wish, value};
        }
      }
    }
    if (best.wish == nullptr) break;
    picks.push_back(best);
    gifts.push_back({&products_[best.product], best.wish->interest});
    left -= products_[best.product].price;
  }
  return gifts;
}

}  // namespace giftgenius
