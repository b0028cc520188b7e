// Lists the faults in the layout of the page in each frame.
function faults(doc) {
  const found = [], slack = 1.5;
  const say = (what, text) => found.push(`${doc.title} at ${doc.defaultView.innerWidth}px: ${what}: ${text.slice(0, 60)}`);
  const inside = (a, b) => a.left >= b.left - slack && a.right <= b.right + slack && a.top >= b.top - 2 * slack && a.bottom <= b.bottom + 2 * slack;
  if (doc.documentElement.scrollWidth > doc.documentElement.clientWidth) say('scrolls sideways', '');

  const boxes = [];
  for (const walker = doc.createTreeWalker(doc.body, NodeFilter.SHOW_TEXT); walker.nextNode();) {
    const node = walker.currentNode, range = doc.createRange();
    if (!node.data.trim()) continue;
    range.selectNodeContents(node);
    const frame = node.parentElement.closest('td, th, .query, .card, body').getBoundingClientRect();
    for (const box of range.getClientRects()) {
      if (!inside(box, frame)) say('overflows', node.data);
      boxes.push({box, text: node.data});
    }
  }
  for (const svg of doc.querySelectorAll('svg')) boxes.push({box: svg.getBoundingClientRect(), text: 'a shape'});
  boxes.sort((a, b) => a.box.top - b.box.top);
  boxes.forEach((a, i) => {
    for (let j = i + 1; j < boxes.length && boxes[j].box.top < a.box.bottom - 2 * slack; j++) {
      const b = boxes[j];
      if (Math.min(a.box.right, b.box.right) - Math.max(a.box.left, b.box.left) > slack) say('overlaps', `${a.text} / ${b.text}`);
    }
  });

  for (const arrow of doc.querySelectorAll('.arrow svg')) {
    const tip = arrow.getBoundingClientRect(), table = arrow.closest('.unit').querySelector('.table').getBoundingClientRect();
    if (Math.abs(tip.right - table.left) > slack || tip.top < table.top || tip.bottom > table.bottom) say('misses its table', arrow.parentElement.textContent);
  }
  for (const link of doc.querySelectorAll('a')) {
    if (!doc.getElementById(link.getAttribute('href').slice(1))) say('leads nowhere', link.textContent);
  }
  if (boxes.length < 100 || !doc.querySelector('.arrow')) say('is not there', '');
  return found;
}

addEventListener('load', () => {
  const found = [...document.querySelectorAll('iframe')].flatMap(frame => faults(frame.contentDocument));
  document.body.textContent = found.join('\n') || 'no faults';
});
