class Cart {
  constructor() {
    this.prices = start();
  }
  add(price) {
    this.prices.push(price);
  }
  get total() {
    return this.prices.reduce(function (sum, price) {
      return sum + price;
    }, 0);
  }
}
class Plain {
  items = start();
}
function start() {
  return [];
}
module.exports = { Cart, Plain };
