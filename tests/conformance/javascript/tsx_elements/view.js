exports.createElement = (type, props, ...children) => ({ type, props: { ...props, children } });
exports.render = function render(element) {
  if (Array.isArray(element)) return element.map(render).join('');
  if (typeof element !== 'object') return String(element);
  return render(typeof element.type === 'function' ? element.type(element.props) : element.props.children);
};
