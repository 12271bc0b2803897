// The members of the open program's family side by side, with a row for each contested edge.

async function loadFamily(piece) {
  if (piece === undefined) return null;
  const family = await unpack(piece);
  const members = family.members.map((number) => programs[number]);
  const sources = await Promise.all(members.map((member) => loadSource(member, { driversOnly: true })));
  return { ...family, members, sources };
}

function verdict(called, claimed) {
  if (called === null) return element("td", { className: "idle" }, "caller did not run");
  const className = called === claimed ? "right" : called ? "missed" : "invented";
  const outcome = className === "right" ? "\u2713" : `\u2717 ${className}`;
  return element("td", { className }, `${called ? "called" : "not called"} ${outcome}`);
}

function showFamily(family, open, model, linkTo) {
  byId("family").hidden = !family;
  if (!family) return;
  const { members, sources, edges } = family;
  byId("family-title").textContent = `${model} on the family ${family.key}: contrast ${percent(family.contrast)}`;
  const headings = members.map((member, at) => {
    const link = element("a", { href: linkTo(member) }, ...wrappable(member.key));
    const test = element("div", {}, ...wrappable(sources[at].test ?? ""));
    return element("th", { className: member === open ? "open" : "" }, link, test);
  });
  const panes = sources.map((source) => element("div", { className: "code" }, ...listings(source)));
  const rows = edges.map(({ caller, callee, contrast, called, claimed }) =>
    element(
      "tr",
      {},
      element("th", {}, ...edgeName(caller, callee), element("b", {}, ` ${percent(contrast)}`)),
      ...called.map((each, at) => verdict(each, claimed[at])),
    ),
  );
  byId("members").replaceChildren(
    element("tr", {}, element("th", {}, "Member"), ...headings),
    element("tr", {}, element("th", {}, "Its test"), ...panes.map((pane) => element("td", {}, pane))),
    ...rows,
  );
  byId("members").parentNode.scrollTo(0, 0);
  panes.forEach((pane, at) => markDefinition(pane, sources[at], sources[at].start));
}
