/* Dragging over a range of time, for the lanes and the heat map. */
/* exported listenForDrags */

/** A pointer that moves fewer pixels than this has clicked. */
const MIN_DRAG_DISTANCE = 4;

/**
 * @param {HTMLElement} element
 * @param {Object} actions
 * @param {(event: PointerEvent) => Span} actions.spanAt The time under the pointer.
 * @param {(span: Span | null) => void} actions.preview Null ends the preview.
 * @param {(span: Span) => void} actions.select
 * @param {(event: PointerEvent) => void} actions.click
 * @param {(event: PointerEvent | null) => void} actions.hover
 */
function listenForDrags(element, {spanAt, preview, select, click, hover}) {
    /** @type {{event: PointerEvent, span: Span, hasMoved: boolean} | null} */
    let anchor = null;
    /** @type {(a: Span, b: Span) => Span} */
    const union = (a, b) => ({start: Math.min(a.start, b.start), end: Math.max(a.end, b.end)});
    element.addEventListener("pointerdown", event => {
        if (event.button !== 0)
            return;
        anchor = {event, span: spanAt(event), hasMoved: false};
        element.setPointerCapture(event.pointerId);
    });
    element.addEventListener("pointermove", event => {
        hover(anchor ? null : event);
        if (!anchor)
            return;
        anchor.hasMoved = anchor.hasMoved || MIN_DRAG_DISTANCE <=
            Math.hypot(event.clientX - anchor.event.clientX, event.clientY - anchor.event.clientY);
        if (anchor.hasMoved)
            preview(union(anchor.span, spanAt(event)));
    });
    element.addEventListener("pointerup", event => {
        const span = anchor && anchor.hasMoved ? union(anchor.span, spanAt(event)) : null;
        const wasPressed = anchor !== null;
        anchor = null;
        preview(null);
        if (span && span.start < span.end)
            select(span);
        else if (wasPressed)
            click(event);
    });
    element.addEventListener("pointercancel", () => {
        anchor = null;
        preview(null);
    });
    element.addEventListener("pointerleave", () => hover(null));
}
