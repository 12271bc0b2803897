const React = require('./view');
const Badge = require('./badge');

function page(name) {
  return <Badge name={name.trim()} />;
}

console.log(React.render(page(' a ')));
