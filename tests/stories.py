"""As many different Chinese-English stories as a test needs, put together from a small vocabulary."""

import random
import re

from bicrawl_lib.demo.web import Story, page

_WORDS = (
    """苹果 apples 桌子 tables 窗户 windows 电脑 computers 雨伞 umbrellas 帽子 hats 钢琴 pianos 地图 maps 杯子 cups
    镜子 mirrors 鸡蛋 eggs 铅笔 pencils 卡车 trucks 轮胎 tires 蜡烛 candles 篮子 baskets 钥匙 keys 枕头 pillows
    土豆 potatoes 手套 gloves 邮票 stamps 吉他 guitars 盘子 plates 椅子 chairs 风筝 kites 香蕉 bananas
    杂志 magazines 电池 batteries 袜子 socks 锤子 hammers 气球 balloons 毛巾 towels 梯子 ladders 蛋糕 cakes
    相机 cameras 信封 envelopes 地毯 carpets""",
    """医生 doctor 农民 farmer 老师 teacher 律师 lawyer 司机 driver 护士 nurse 画家 painter 士兵 soldier 厨师 cook
    记者 reporter 市长 mayor 歌手 singer 渔夫 fisherman 工程师 engineer 经理 manager 法官 judge 飞行员 pilot
    诗人 poet 木匠 carpenter""",
    """医院 hospital 机场 airport 学校 school 工厂 factory 村庄 village 银行 bank 教堂 church 公园 park 港口 harbor
    森林 forest 仓库 warehouse 剧院 theater 餐厅 restaurant 市场 market 旅馆 hotel 监狱 prison 厨房 kitchen
    花园 garden 城堡 castle""",
)
_THINGS, _PEOPLE, _PLACES = (re.findall(r"(\S+) (\S+)", group) for group in _WORDS)
# The same words in French, in their order.
_FRENCH = [
    group.split()
    for group in (
        """pommes tables fenêtres ordinateurs parapluies chapeaux pianos cartes tasses miroirs œufs crayons camions
        pneus bougies paniers clés oreillers patates gants timbres guitares assiettes chaises cerfs-volants bananes
        magazines piles chaussettes marteaux ballons serviettes échelles gâteaux caméras enveloppes tapis""",
        """médecin fermier professeur avocat chauffeur infirmier peintre soldat cuisinier journaliste maire chanteur
        pêcheur ingénieur directeur juge pilote poète charpentier""",
        """hôpital aéroport école usine village banque église parc port forêt entrepôt théâtre restaurant marché hôtel
        prison cuisine jardin château""",
    )
]
_FRENCH_PATTERNS = (
    "Les {0} de notre {2} (partie {3})",
    "Notre {1} a acheté {3} {0} dans notre {2} hier.",
    "Il y a {3} vieux {0} dans notre {2}, mais notre {1} ne le sait pas.",
    "Cet hiver, notre {1} a envoyé {3} {0} à notre {2}.",
    "Notre {1} dit que les {3} {0} de notre {2} sont trop chers.",
    "Pourquoi notre {1} veut-il vendre {3} {0} rouges dans notre {2} ?",
    "Près de notre {2}, la police a trouvé les {3} {0} que notre {1} avait perdus.",
)
_PATTERNS = (
    ("{1}昨天在{2}买了{3}个{0}。", "The {1} bought {3} {0} at the {2} yesterday."),
    ("{2}里有{3}个旧{0}，但是{1}不知道。", "There are {3} old {0} in the {2}, but the {1} does not know it."),
    ("今年冬天，{1}把{3}个{0}送到了{2}。", "This winter, the {1} sent {3} {0} to the {2}."),
    ("{1}说{2}的{3}个{0}太贵了。", "The {1} says that the {3} {0} from the {2} are too expensive."),
    ("为什么{1}想在{2}卖{3}个红色的{0}？", "Why does the {1} want to sell {3} red {0} at the {2}?"),
    ("警察在{2}附近找到了{1}丢失的{3}个{0}。", "Near the {2}, the police found the {3} {0} that the {1} had lost."),
)


def in_three_languages(number, sentences=5):
    """A title and its paragraphs, each by language."""
    chance, lines = random.Random(number), []
    every = [("{2}的{0}（第{3}期）", "The {0} of the {2} (part {3})"), *_PATTERNS]
    for patterns in [every[0], *chance.choices(_PATTERNS, k=sentences)]:
        groups = _THINGS, _PEOPLE, _PLACES
        words, count = [chance.choice(group) for group in groups], chance.randrange(2, 9999)
        french = (others[group.index(word)] for word, group, others in zip(words, groups, _FRENCH, strict=True))
        zh, en = (pattern.format(*(word[side] for word in words), count) for side, pattern in enumerate(patterns))
        lines.append({"zh": zh, "en": en, "fr": _FRENCH_PATTERNS[every.index(patterns)].format(*french, count)})
    return lines


def story(number, sentences=5):
    """A title and its paragraphs in each language."""
    lines = in_three_languages(number, sentences)
    return Story([line["zh"] for line in lines], [line["en"] for line in lines])


def pairs(*numbers):
    """The sentence pairs that these stories should give."""
    return {pair for number in numbers for pair in zip(*story(number), strict=True)}


def add_site(web, front, articles):
    """Serve articles, given by URL as lines or as HTML, and a front page that links to them."""
    for url, lines in articles.items():
        web.add(url, lines if isinstance(lines, str) else page(lines))
    return web.add(front, page(["Front page"], dict.fromkeys(articles, "more")))


def mirrored(origin, numbers):
    """Articles with a folder for each language."""
    return {f"{origin}/{language}/{n}.html": getattr(story(n), language) for n in numbers for language in Story._fields}


def bilingual_site(web, name="two.test", numbers=range(4)):
    return add_site(web, f"http://{name}/", mirrored(f"http://{name}", numbers))


def english_site(web, name="one.test", numbers=range(100, 104)):
    return add_site(web, f"http://{name}/", {f"http://{name}/{n}.html": story(n).en for n in numbers})
