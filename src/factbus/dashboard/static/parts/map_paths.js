// What the map shows for its filters: the boxes of each column, and the routes that join them.

export const KINDS = ["category", "type", "route", "consumer"];
const BUILT_IN = /^(system|incident)\./;

const categoryOf = (type) => type.split(".")[0];
const unique = (names) => [...new Set(names)];

/** The routes that pass the filters, each with only the types and consumers that do. */
function narrowed(routes, { category, type, route, consumer }, wanted, fits) {
  const narrow = (each) => {
    const types = each.types.filter(wanted);
    const to = each.to.filter((name) => !consumer || name === consumer);
    const [typesFound, consumersFound] = [types.filter(fits), to.filter(fits)];
    if (((category || type) && !types.length) || (consumer && !to.length)) return [];
    if (fits(each.name) || (typesFound.length && consumersFound.length)) return { ...each, types, to };
    if (typesFound.length) return { ...each, types: typesFound, to };
    return consumersFound.length ? { ...each, types, to: consumersFound } : [];
  };
  return routes.filter((each) => !route || each.name === route).flatMap(narrow);
}

/** Each column is in the order in which routes first name its boxes, so that few wires cross. */
export function pathsOf(registry, query) {
  const { category, type, route, consumer } = query;
  const text = (query.q ?? "").trim().toLowerCase();
  const fits = (name) => name.toLowerCase().includes(text);
  const wanted = (name) => (!type || name === type) && (!category || categoryOf(name) === category);
  const routes = narrowed(registry.routes, query, wanted, fits);

  const declared = registry.types.map((each) => each.name).filter((name) => type || !BUILT_IN.test(name));
  const types = unique([
    ...routes.flatMap((each) => each.types),
    ...(route || consumer ? [] : declared.filter(wanted).filter(fits)),
  ]);
  const registered = registry.consumers.map(({ name }) => name).filter((name) => name === (consumer || name));
  const consumers = unique([
    ...routes.flatMap((each) => each.to),
    ...(category || type || route ? [] : registered.filter(fits)),
  ]);

  // In the whole map, the types of a category that go the same way share a box.
  const whole = !text && !KINDS.some((kind) => query[kind]);
  const rowsOf = new Map(types.map((name) => [name, []]));
  routes.forEach((each, row) => each.types.forEach((name) => rowsOf.get(name).push(row)));
  const alike = Map.groupBy(types, (name) => (whole ? `${categoryOf(name)} ${rowsOf.get(name)}` : name));
  const sources = [...alike.values()].map((names) => ({
    names,
    category: categoryOf(names[0]),
    routeRows: rowsOf.get(names[0]),
  }));
  return { sources, routes, consumers };
}
