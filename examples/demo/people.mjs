// Prints the input of a gift search for 200 made-up people: node people.mjs PRODUCTS
const roles = ["Aunt", "Colleague", "Cousin", "Friend", "Neighbour", "Nephew", "Teacher", "Teammate"];
const topics = `art astronomy baking books camping coffee cooking cycling film gadgets games gardening hiking
  jazz knitting photography running tea travel wine yoga`.split(/\s+/);

const recipients = Array.from({ length: 200 }, (_, at) => ({
  name: `${roles[at % roles.length]} ${Math.floor(at / roles.length) + 1}`,
  interests: [0, 1, 2, 3].map((nth) => topics[(at + nth * (1 + (at % 5))) % topics.length]),
  budget: 40 + ((at * 35) % 200),
}));
console.log(JSON.stringify({ recipients, sample_size: Number(process.argv[2]) }));
