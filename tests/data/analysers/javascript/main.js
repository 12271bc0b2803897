const { Cart, Plain } = require("./lib/cart");

function run(prices) {
  const cart = new Cart();
  prices.filter((price) => isPositive(price)).forEach((price) => cart.add(price));
  new Plain();
  return cart.total;
}
function isPositive(price) { return price > 0; }
const twice = (f) => (x) => f(f(x));
function unused() { return run([]); }

console.log(run([1, 2]), twice(Math.abs)(1));
