// A JSON schema, written as the shape of its value.

/**
 * A named object is spelt out only the first time, since plans and criteria hold themselves.
 * @param {Schema} schema @param {Record<string, Schema>} schemas @param {string} [indent] @param {Set<string>} [seen]
 * @returns {string}
 */
export function outline(schema, schemas, indent = '', seen = new Set()) {
  /** @param {Schema} part @param {string} [depth] */
  const inner = (part, depth = indent) => outline(part, schemas, depth, seen);
  if (schema.$ref) {
    const name = schema.$ref.slice(schema.$ref.lastIndexOf('/') + 1);
    const named = schemas[name] ?? {};
    if (!(named.properties ?? named.oneOf ?? named.allOf)) return inner(named);
    return seen.has(name) ? name : (seen.add(name), `${name} ${inner(named)}`);
  }
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.oneOf) return schema.oneOf.map((part) => inner(part)).join(' | ');
  if (schema.allOf) return schema.allOf.map((part) => inner(part)).join(' & ');
  if (schema.items) return `[${inner(schema.items)}]`;
  if (!schema.properties) return [schema.type ?? 'any'].flat().join(' | ');
  const fields = Object.entries(schema.properties).map(([name, part]) => {
    const comment = part.description ? `${indent}  // ${part.description.replaceAll('\n', ' ')}\n` : '';
    return `${comment}${indent}  ${name}${schema.required?.includes(name) ? '' : '?'}: ${inner(part, `${indent}  `)}\n`;
  });
  return `{\n${fields.join('')}${indent}}`;
}
