#include "catalogue.hpp"

#include <array>
#include <random>
#include <string_view>

#include <fmt/core.h>

namespace giftgenius {
namespace {

struct Department {
  std::string_view tag, related;
  std::array<std::string_view, 5> goods;
};

constexpr auto departments = std::to_array<Department>({
    {"art", "painting", {"watercolour set", "sketchbook", "easel", "brush roll", "linocut kit"}},
    {"astronomy", "space", {"star atlas", "telescope", "moon globe", "planisphere", "red torch"}},
    {"baking", "bread", {"proving basket", "rolling pin", "cake stand", "loaf tin", "piping set"}},
    {"coffee", "espresso", {"burr grinder", "moka pot", "pour-over kettle", "bean sampler", "milk jug"}},
    {"cooking", "food", {"chef's knife", "skillet", "spice box", "pasta maker", "mortar and pestle"}},
    {"cycling", "bikes", {"saddle bag", "bell", "repair kit", "lamp set", "floor pump"}},
    {"film", "movies", {"projector", "poster print", "popcorn maker", "box set", "viewing journal"}},
    {"fitness", "running", {"kettlebell", "foam roller", "skipping rope", "race belt", "gym bag"}},
    {"games", "puzzles", {"chess set", "jigsaw", "card deck", "dice tower", "backgammon board"}},
    {"gardening", "plants", {"trowel", "seed collection", "watering can", "secateurs", "herb planter"}},
    {"hiking", "camping", {"daypack", "compass", "trail flask", "head torch", "walking poles"}},
    {"knitting", "crafts", {"needle set", "yarn bowl", "pattern book", "project bag", "wool bundle"}},
    {"music", "jazz", {"turntable", "ukulele", "headphones", "record crate", "harmonica"}},
    {"photography", "cameras", {"tripod", "camera strap", "photo album", "lens pouch", "light box"}},
    {"reading", "books", {"book light", "pair of bookends", "anthology", "book stand", "library stamp"}},
    {"tea", "matcha", {"teapot", "leaf sampler", "bamboo whisk", "caddy", "infuser mug"}},
    {"technology", "gadgets", {"soldering kit", "keyboard", "power bank", "robot kit", "desk charger"}},
    {"travel", "adventure", {"weekend bag", "passport wallet", "wall map", "packing cubes", "phrase book"}},
    {"wine", "cocktails", {"decanter", "corkscrew", "shaker", "tasting journal", "pair of glasses"}},
    {"yoga", "meditation", {"cork mat", "bolster", "singing bowl", "floor cushion", "stretch strap"}},
});
constexpr auto styles = std::to_array<std::string_view>(
    {"Classic", "Compact", "Deluxe", "Everyday", "Heritage", "Minimal", "Nordic", "Rustic", "Vintage"});
constexpr auto colours = std::to_array<std::string_view>(
    {"amber", "charcoal", "coral", "cream", "indigo", "moss", "plum", "sand", "slate", "teal"});
constexpr auto boasts = std::to_array<std::string_view>(
    {"Made in a small workshop and built to last.", "Comes wrapped, with your own message.",
     "Suits a beginner as well as an old hand.", "Light enough to take anywhere, and easy to look after.",
     "Covered by a guarantee of five years."});

}  // namespace

std::vector<Product> sample_catalogue(std::size_t size) {
  std::mt19937 random{7480};
  const auto pick = [&](const auto& list) -> const auto& { return list[random() % list.size()]; };

  std::vector<Product> products(size);
  for (Product& product : products) {
    const Department& department = pick(departments);
    const std::string_view style = pick(styles), good = pick(department.goods), colour = pick(colours);
    product.name = fmt::format("{} {} in {}", style, good, colour);
    product.description = pick(boasts);
    product.tags = {std::string{department.tag}, std::string{department.related}};
    product.price = 499 + 100 * static_cast<Cents>(random() % 150);
    product.rating = 2.5 + static_cast<double>(random() % 251) / 100;
  }
  return products;
}

}  // namespace giftgenius
