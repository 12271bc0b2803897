const React = require('./view');

const upper = (text) => text.toUpperCase();

module.exports = ({ name }) => <span>{upper(name)}</span>;
