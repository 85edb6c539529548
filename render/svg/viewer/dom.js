/* Makes elements. A string is always text, never markup. */
/* exported html, svg */

/**
 * @template {Element} T
 * @param {T} element
 * @param {Object<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function fill(element, attributes, children) {
    for (const name in attributes)
        element.setAttribute(name, String(attributes[name]));
    element.append(...children);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Object<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function html(tag, attributes = {}, ...children) {
    const element = document.createElementNS("http://www.w3.org/1999/xhtml", tag);
    return fill(/** @type {HTMLElementTagNameMap[Tag]} */ (element), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Object<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function svg(tag, attributes = {}, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}
