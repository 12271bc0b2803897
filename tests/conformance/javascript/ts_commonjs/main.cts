import area = require('./area');

function plugin(name: string): { run(): string } {
  return require(`./plugins/${name}`);
}

console.log(area(2), plugin('echo').run());
