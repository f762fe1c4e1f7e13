"""The words of decision records in the common languages. Everything else reads a status once it is in English.

To add a language, add it to `_LANGUAGES`. Phrases are in lower case, with commas between them. In a phrase, `…` stands
for the other record where that does not come last. A spelling without accents is understood too.
"""

import re
import unicodedata
from functools import cache
from typing import NamedTuple


class _Language(NamedTuple):
    # Keys and headings.
    status: str
    date: str
    author: str
    deciders: str
    context: str
    decision: str
    # What a status says.
    accepted: str
    proposed: str
    rejected: str
    deprecated: str
    superseded: str
    superseded_by: str
    supersedes: str
    partly: str
    # What makes the next word a plan or a possibility, as in "will be superseded".
    not_yet: str = ""
    months: str = ""


_LANGUAGES = {
    "Spanish": _Language(
        status="estado, estatus, estado actual",
        date="fecha, fecha de decisión, fecha de creación",
        author="autor, autora, autores",
        deciders="decisores, responsables",
        context="contexto",
        decision="decisión, resultado de la decisión",
        accepted="aceptado, aceptada, aprobado, aprobada, adoptado, adoptada, vigente, implementado, implementada",
        proposed="propuesto, propuesta, borrador, pendiente, en revisión",
        rejected="rechazado, rechazada, descartado, descartada, denegado, denegada, cancelado, cancelada",
        deprecated="obsoleto, obsoleta, deprecado, deprecada, derogado, derogada, retirado, retirada, en desuso",
        superseded="reemplazado, reemplazada, sustituido, sustituida, superado, superada",
        superseded_by="reemplazado por, reemplazada por, sustituido por, sustituida por, superado por, superada por",
        supersedes="reemplaza, reemplaza a, reemplaza al, sustituye, sustituye a, sustituye al",
        partly="parcialmente, en parte",
        not_yet="será, puede ser, podría ser, va a ser",
        months="enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    ),
    "Portuguese": _Language(
        status="estado, situação",
        date="data, data da decisão",
        author="autor, autora, autores",
        deciders="decisores, responsáveis",
        context="contexto",
        decision="decisão, resultado da decisão",
        accepted="aceito, aceita, aceite, aprovado, aprovada, adotado, adotada",
        proposed="proposto, proposta, rascunho, pendente",
        rejected="rejeitado, rejeitada, recusado, recusada",
        deprecated="depreciado, depreciada, descontinuado, descontinuada, revogado, revogada",
        superseded="substituído, substituída",
        superseded_by="substituído por, substituída por, substituído pelo, substituída pela, substituído pela",
        supersedes="substitui, substitui o, substitui a",
        partly="parcialmente, em parte",
        not_yet="será, pode ser, poderá ser",
        months="janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    ),
    "French": _Language(
        status="statut, état",
        date="date de décision, date de la décision",
        author="auteur, auteurs, autrice",
        deciders="décideurs",
        context="contexte",
        decision="décision, résultat de la décision",
        accepted="accepté, acceptée, approuvé, approuvée, adopté, adoptée, validé, validée, en vigueur",
        proposed="proposé, proposée, brouillon, en attente, en discussion",
        rejected="rejeté, rejetée, refusé, refusée",
        deprecated="obsolète, déprécié, dépréciée, abandonné, abandonnée, annulé, annulée, caduc, caduque",
        superseded="remplacé, remplacée, supplanté, supplantée",
        superseded_by="remplacé par, remplacée par, supplanté par, supplantée par",
        supersedes="remplace, annule et remplace",
        partly="partiellement, en partie",
        not_yet="sera, peut être, pourra être, pourrait être",
        months="janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    ),
    "German": _Language(
        status="zustand",
        date="datum, entscheidungsdatum",
        author="autor, autorin, autoren, verfasser",
        deciders="entscheider",
        context="kontext",
        decision="entscheidung, ergebnis der entscheidung",
        accepted="akzeptiert, angenommen, beschlossen, entschieden, genehmigt, gültig, umgesetzt",
        proposed="vorgeschlagen, vorschlag, entwurf, offen",
        rejected="abgelehnt, verworfen, zurückgewiesen",
        deprecated="veraltet, überholt, zurückgezogen, obsolet, storniert, aufgehoben",
        superseded="ersetzt, abgelöst",
        superseded_by="ersetzt durch, ersetzt von, abgelöst durch, abgelöst von, überholt durch, durch … ersetzt, "
        "durch … abgelöst",
        supersedes="ersetzt, löst … ab",
        partly="teilweise, zum teil, in teilen",
        not_yet="kann, könnte, soll",
        months="januar februar märz april mai juni juli august september oktober november dezember",
    ),
    "Italian": _Language(
        status="stato",
        date="data",
        author="autore, autori",
        deciders="decisori",
        context="contesto",
        decision="decisione",
        accepted="accettato, accettata, approvato, approvata, adottato, adottata",
        proposed="proposto, proposta, bozza",
        rejected="rifiutato, rifiutata, respinto, respinta, scartato, scartata",
        deprecated="deprecato, deprecata, ritirato, ritirata, annullato, annullata",
        superseded="sostituito, sostituita, superato, superata",
        superseded_by="sostituito da, sostituita da, superato da, superata da",
        supersedes="sostituisce",
        partly="parzialmente, in parte",
        not_yet="sarà, può essere, potrebbe essere",
        months="gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    ),
    "Dutch": _Language(
        status="status",
        date="datum",
        author="auteur, auteurs",
        deciders="beslissers",
        context="context",
        decision="besluit, beslissing",
        accepted="geaccepteerd, aanvaard, goedgekeurd, aangenomen",
        proposed="voorgesteld, voorstel",
        rejected="afgewezen, verworpen, afgekeurd",
        deprecated="verouderd, vervallen, ingetrokken",
        superseded="vervangen",
        superseded_by="vervangen door",
        supersedes="vervangt",
        partly="gedeeltelijk, deels",
        not_yet="zal worden, kan worden",
        months="januari februari maart april mei juni juli augustus september oktober november december",
    ),
    "Swedish, Norwegian and Danish": _Language(
        status="status",
        date="datum, dato",
        author="författare, forfatter",
        deciders="beslutsfattare, beslutningstakere",
        context="kontext, kontekst",
        decision="beslut, beslutning",
        accepted="accepterad, godkänd, antagen, akseptert, godkjent, vedtatt, accepteret, godkendt",
        proposed="föreslagen, foreslått, foreslået, utkast",
        rejected="avvisad, avslagen, avvist, forkastet, afvist",
        deprecated="föråldrad, utdatert, forældet",
        superseded="ersatt, erstattet",
        superseded_by="ersatt av, erstattet av, erstattet af",
        supersedes="ersätter, erstatter",
        partly="delvis",
        months="januari februari mars april maj juni juli augusti september oktober november desember",
    ),
    "Polish": _Language(
        status="stan",
        date="data",
        author="autor, autorzy",
        deciders="decydenci",
        context="kontekst",
        decision="decyzja",
        accepted="zaakceptowany, zaakceptowana, zaakceptowane, zaakceptowano, przyjęty, przyjęta, przyjęte",
        proposed="proponowany, proponowana, zaproponowany, zaproponowana, propozycja, szkic",
        rejected="odrzucony, odrzucona, odrzucone, odrzucono",
        deprecated="przestarzały, przestarzała, przestarzałe, wycofany, wycofana, wycofane",
        superseded="zastąpiony, zastąpiona, zastąpione",
        superseded_by="zastąpiony przez, zastąpiona przez, zastąpione przez",
        supersedes="zastępuje",
        partly="częściowo",
        not_yet="zostanie, może zostać",
        months="stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    ),
    "Turkish": _Language(
        status="durum",
        date="tarih",
        author="yazar",
        deciders="karar vericiler",
        context="bağlam",
        decision="karar",
        accepted="kabul edildi, onaylandı",
        proposed="önerildi, taslak",
        rejected="reddedildi",
        deprecated="kullanımdan kaldırıldı, geçersiz",
        superseded="değiştirildi",
        superseded_by="… ile değiştirildi, … tarafından değiştirildi",
        supersedes="… yerine geçer",
        partly="kısmen",
        months="ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    ),
    "Russian": _Language(
        status="статус, состояние",
        date="дата, дата решения",
        author="автор, авторы",
        deciders="ответственные",
        context="контекст",
        decision="решение",
        accepted="принят, принято, принята, утверждён, утверждено, одобрено",
        proposed="предложен, предложено, черновик, на рассмотрении",
        rejected="отклонён, отклонено, отклонена, отвергнуто",
        deprecated="устарел, устарело, устарела, отменён, отменено",
        superseded="заменён, заменено, заменена",
        superseded_by="заменён на, заменено на, заменена на",
        supersedes="заменяет",
        partly="частично",
        not_yet="будет, может быть",
        months="января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    ),
    "Ukrainian": _Language(
        status="статус, стан",
        date="дата",
        author="автор, автори",
        deciders="відповідальні",
        context="контекст",
        decision="рішення",
        accepted="прийнято, затверджено, схвалено",
        proposed="запропоновано, чернетка",
        rejected="відхилено",
        deprecated="застаріло, скасовано",
        superseded="замінено",
        superseded_by="замінено на",
        supersedes="замінює",
        partly="частково",
        not_yet="буде, може бути",
        months="січня лютого березня квітня травня червня липня серпня вересня жовтня листопада грудня",
    ),
    "Czech": _Language(
        status="stav",
        date="datum, datum rozhodnutí",
        author="autor, autoři",
        deciders="rozhodli",
        context="kontext",
        decision="rozhodnutí",
        accepted="přijato, přijatý, přijaté, schváleno, schválený, akceptováno",
        proposed="navrženo, navržený, návrh",
        rejected="zamítnuto, zamítnutý, zamítnuté, odmítnuto",
        deprecated="zastaralé, zastaralý, zrušeno, staženo",
        superseded="nahrazeno, nahrazen, nahrazený",
        superseded_by="nahrazeno rozhodnutím",
        supersedes="nahrazuje",
        partly="částečně",
        not_yet="bude, může být",
        months="ledna února března dubna května června července srpna září října listopadu prosince",
    ),
    "Slovak": _Language(
        status="stav",
        date="dátum",
        author="autor, autori",
        deciders="rozhodli",
        context="kontext",
        decision="rozhodnutie",
        accepted="prijaté, prijatý, schválené, akceptované",
        proposed="navrhnuté, navrhované, návrh",
        rejected="zamietnuté, zamietnutý, odmietnuté",
        deprecated="zastarané, zrušené",
        superseded="nahradené, nahradený",
        superseded_by="nahradené rozhodnutím",
        supersedes="nahrádza",
        partly="čiastočne",
        not_yet="bude, môže byť",
        months="januára februára marca apríla mája júna júla augusta septembra októbra novembra decembra",
    ),
    "Romanian": _Language(
        status="stare, statut",
        date="data",
        author="autor, autori",
        deciders="decidenți",
        context="context",
        decision="decizie, decizia",
        accepted="acceptat, acceptată, aprobat, aprobată",
        proposed="propus, propusă, ciornă",
        rejected="respins, respinsă",
        deprecated="depreciat, învechit, învechită, anulat, anulată",
        superseded="înlocuit, înlocuită",
        superseded_by="înlocuit de, înlocuită de, înlocuit cu, înlocuită cu",
        supersedes="înlocuiește",
        partly="în parte",
        not_yet="va fi, poate fi",
        months="ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    ),
    "Hungarian": _Language(
        status="állapot, státusz",
        date="dátum",
        author="szerző, szerzők",
        deciders="döntéshozók",
        context="kontextus, háttér",
        decision="döntés",
        accepted="elfogadva, elfogadott, jóváhagyva",
        proposed="javasolt, javaslat, tervezet",
        rejected="elutasítva, elutasított, elvetve",
        deprecated="elavult, visszavonva",
        superseded="felváltva, lecserélve",
        superseded_by="felváltotta",
        supersedes="felváltja",
        partly="részben",
    ),
    "Greek": _Language(
        status="κατάσταση",
        date="ημερομηνία",
        author="συγγραφέας, συντάκτης",
        deciders="υπεύθυνοι",
        context="πλαίσιο",
        decision="απόφαση",
        accepted="αποδεκτό, αποδεκτή, εγκρίθηκε",
        proposed="προτεινόμενο, προτεινόμενη, πρόταση",
        rejected="απορρίφθηκε",
        deprecated="παρωχημένο, καταργήθηκε, ακυρώθηκε",
        superseded="αντικαταστάθηκε",
        superseded_by="αντικαταστάθηκε από",
        supersedes="αντικαθιστά",
        partly="μερικώς, εν μέρει",
    ),
    "Arabic": _Language(
        status="الحالة, حالة",
        date="التاريخ, تاريخ",
        author="المؤلف, الكاتب",
        deciders="متخذو القرار",
        context="السياق",
        decision="القرار",
        accepted="مقبول, مقبولة, معتمد, معتمدة, تم القبول",
        proposed="مقترح, مقترحة, مسودة, قيد المراجعة",
        rejected="مرفوض, مرفوضة, تم الرفض",
        deprecated="مهمل, متقادم, ملغى, ملغي, ملغاة",
        superseded="مستبدل, مستبدلة, تم استبداله",
        superseded_by="مستبدل بـ, تم استبداله بـ, حل محله",
        supersedes="يحل محل",
        partly="جزئيا, جزئياً, جزئيًا",
    ),
    "Persian": _Language(
        status="وضعیت",
        date="تاریخ",
        author="نویسنده",
        deciders="تصمیم گیرندگان",
        context="زمینه",
        decision="تصمیم",
        accepted="پذیرفته شده, پذیرفته شد, تایید شده, تأیید شده",
        proposed="پیشنهادی, پیشنهاد شده",
        rejected="رد شده, رد شد",
        deprecated="منسوخ, لغو شده",
        superseded="جایگزین شده, جایگزین شد",
        superseded_by="جایگزین شده با, جایگزین شده توسط",
        supersedes="جایگزین … است",
        partly="تا حدی",
    ),
    "Hebrew": _Language(
        status="סטטוס, מצב",
        date="תאריך",
        author="מחבר",
        deciders="מקבלי ההחלטה",
        context="הקשר, רקע",
        decision="החלטה",
        accepted="התקבל, התקבלה, אושר, אושרה, מאושר",
        proposed="מוצע, הוצע, טיוטה",
        rejected="נדחה, נדחתה",
        deprecated="מיושן, בוטל, בוטלה",
        superseded="הוחלף, הוחלפה",
        superseded_by="הוחלף על ידי, הוחלפה על ידי",
        supersedes="מחליף את, מחליפה את",
        partly="חלקית",
    ),
    "Indonesian": _Language(
        status="status",
        date="tanggal",
        author="penulis",
        deciders="pengambil keputusan",
        context="konteks",
        decision="keputusan",
        accepted="diterima, disetujui",
        proposed="diusulkan, usulan, draf",
        rejected="ditolak",
        deprecated="usang, dibatalkan, dicabut",
        superseded="digantikan, diganti",
        superseded_by="digantikan oleh, diganti oleh, diganti dengan",
        supersedes="menggantikan",
        partly="sebagian",
        not_yet="akan, mungkin, dapat",
        months="januari februari maret april mei juni juli agustus september oktober november desember",
    ),
    "Vietnamese": _Language(
        status="trạng thái, tình trạng",
        date="ngày, ngày tạo",
        author="tác giả",
        deciders="người quyết định",
        context="bối cảnh, ngữ cảnh",
        decision="quyết định",
        accepted="chấp nhận, đã chấp nhận, được chấp nhận, đã được chấp nhận, đã phê duyệt, đã duyệt",
        proposed="đề xuất, đã đề xuất, được đề xuất, bản nháp",
        rejected="từ chối, bị từ chối, đã từ chối, đã bị từ chối, bị bác bỏ",
        deprecated="lỗi thời, đã lỗi thời, ngừng sử dụng, đã hủy",
        superseded="bị thay thế, đã thay thế, đã bị thay thế, được thay thế, đã được thay thế",
        superseded_by="thay thế bởi, bị thay thế bởi, được thay thế bởi, đã bị thay thế bởi, đã được thay thế bởi",
        supersedes="thay thế, thay thế cho, đã thay thế",
        partly="một phần",
        not_yet="sẽ, có thể",
    ),
    "Chinese": _Language(
        status="状态, 狀態",
        date="日期, 决策日期, 決策日期",
        author="作者",
        deciders="决策者, 決策者, 决策人",
        context="背景, 上下文",
        decision="决策, 決策, 决定, 決定",
        accepted="已接受, 接受, 已采纳, 已採納, 采纳, 已批准, 已通过, 已通過, 已实施",
        proposed="提议, 提議, 已提议, 提议中, 提案, 草案, 草稿, 待定",
        rejected="已拒绝, 已拒絕, 拒绝, 拒絕, 已否决, 否决, 已驳回",
        deprecated="已弃用, 已棄用, 弃用, 已废弃, 已廢棄, 废弃, 已过时",
        superseded="已取代, 已被取代, 被取代, 已替代, 已被替代, 被替代",
        superseded_by="已被…取代, 被…取代, 已被…替代, 被…替代, 已由…取代, 由…取代, 已由…替代, 由…替代",
        supersedes="取代…, 替代…, 已取代, 已替代, 取代, 替代",
        partly="部分",
        not_yet="将, 将会, 將, 可能, 可能会",
    ),
    "Japanese": _Language(
        status="ステータス, 状態, 状況",
        date="日付, 決定日, 作成日",
        author="著者, 作成者",
        deciders="決定者",
        context="コンテキスト, 背景, 文脈",
        decision="決定, 決定事項",
        accepted="承認, 承認済, 承認済み, 採用, 採用済み, 採択, 受理, 決定済み",
        proposed="提案, 提案中, 提案済み, 検討中, 下書き, ドラフト, 承認待ち",
        rejected="却下, 却下済み, 棄却, 不採用, 否決",
        deprecated="非推奨, 廃止, 廃止済み, 撤回",
        superseded="置換, 置換済み, 置き換え, 置き換え済み, 置き換えられた",
        superseded_by="…により置き換え, …によって置き換え, …に置き換え, …で置き換え, …により置換, …によって置換, "
        "…に置換, …で置換, …により廃止",
        supersedes="…を置き換え, …を置換",
        partly="一部, 部分的に",
    ),
    "Korean": _Language(
        status="상태",
        date="날짜, 일자, 작성일, 결정일",
        author="작성자",
        deciders="결정자",
        context="맥락, 배경, 컨텍스트",
        decision="결정, 결정 사항",
        accepted="승인, 승인됨, 채택, 채택됨, 수락, 수락됨, 수용됨, 확정",
        proposed="제안, 제안됨, 초안, 검토 중, 승인 대기",
        rejected="거부, 거부됨, 거절, 거절됨, 기각, 기각됨, 반려, 반려됨",
        deprecated="폐기, 폐기됨, 사용 중단, 철회, 철회됨",
        superseded="대체, 대체됨",
        superseded_by="…로 대체, …으로 대체, …에 의해 대체",
        supersedes="…을 대체, …를 대체",
        partly="일부, 부분, 부분적으로",
    ),
}

_KEYS = ("status", "date", "author", "deciders", "superseded_by", "supersedes")
# A word that is under both of the last two, as `ersetzt` is, has the first meaning unless a record follows it.
_MEANINGS = (
    *("accepted", "proposed", "rejected", "deprecated", "partly", "not_yet"),
    *("superseded_by", "superseded", "supersedes"),
)
_ALSO_ENGLISH = ("obsolete", "propose", "refuse", "sara")
_LINK = r"\[[^\[\]]{0,300}\]\([^()]{0,300}\)"
_RECORD = rf"(?:{_LINK}|\[?adr[- _#]?\d{{1,5}}\]?|(?<![\d./-])#?\d{{1,4}}(?![\d./-]\d|\d))"
_RECORD_FOLLOWS = re.compile(rf"(?i)[\s:*]*+(?:d(?:as|en|ie) )?{_RECORD}")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年년.] ?(\d\d?) ?[月월.] ?(\d\d?)(?: ?[日일])?")
_DAY_FIRST = re.compile(r"(?i)(?<!\d)(\d\d?)(?:er|[.º°])? ?(?:de )?([^\W\d]{3,12})\.?,? (?:del? )?(\d{4})")


def key_of(words: str) -> str | None:
    """The English for a key such as `fecha`. `words` is in lower case."""
    return _english_for(_KEYS).get(unicodedata.normalize("NFC", words))


def pattern_for(column: str) -> str:
    """A regular expression for one column's phrases, in every language."""
    return "|".join(map(re.escape, _english_for((column,))))


def in_english(status: str) -> str:
    """The status with the words that the table knows translated. Links and file names are left as they are."""
    status = unicodedata.normalize("NFC", status)
    for phrase, english in _phrases_around_a_record():
        status = phrase.sub(rf"; {english} \1 ", status)
    return _words().sub(_translated, status).removeprefix("; ")


def dates_in_numbers(text: str) -> str:
    """`15. März 2024` and `2024년 3월 15일` as `2024-3-15`."""
    return _DAY_FIRST.sub(_with_month_as_number, _YEAR_FIRST.sub(r"\1-\2-\3", text))


def _with_month_as_number(date: re.Match[str]) -> str:
    name = _without_accents(date[2].lower())
    months = {number for month, number in _months().items() if month.startswith(name)}
    return f"{date[3]}-{months.pop()}-{date[1]}" if len(months) == 1 else date[0]


def _translated(match: re.Match[str]) -> str:
    word = (match["word"] or "").lower()
    english = _english_for(_MEANINGS).get(word, match[0])
    if english == "superseded" and word in _english_for(("supersedes",)):
        return "supersedes" if _RECORD_FOLLOWS.match(match.string, match.end()) else english
    return english


@cache
def _english_for(columns: tuple[str, ...]) -> dict[str, str]:
    english: dict[str, str] = {}
    for column in columns:
        for language in _LANGUAGES.values():
            for phrase in filter(None, getattr(language, column).split(", ")):
                english.setdefault(phrase, column.replace("_", " "))
    unaccented = {_without_accents(phrase): meaning for phrase, meaning in english.items()}
    return {phrase: meaning for phrase, meaning in unaccented.items() if phrase not in _ALSO_ENGLISH} | english


@cache
def _words() -> re.Pattern[str]:
    phrases = sorted((phrase for phrase in _english_for(_MEANINGS) if "…" not in phrase), key=len, reverse=True)
    return re.compile(rf"(?i){_LINK}|(?<![^\W_])(?<!\w-)(?P<word>{'|'.join(map(re.escape, phrases))})(?![^\W_]|-\w)")


@cache
def _phrases_around_a_record() -> list[tuple[re.Pattern[str], str]]:
    found = []
    for phrase, english in _english_for(("superseded_by", "supersedes")).items():
        if "…" in phrase:
            before, after = (re.escape(part.strip()) for part in phrase.split("…"))
            # `\w*` takes a verb's ending with it.
            found.append((re.compile(rf"(?i){before} ?({_RECORD}) ?{after}\w*"), english))
    return found


@cache
def _months() -> dict[str, int]:
    lists = (language.months.split() for language in _LANGUAGES.values())
    return {_without_accents(name): number for names in lists for number, name in enumerate(names, 1)}


def _without_accents(text: str) -> str:
    return unicodedata.normalize("NFC", re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFD", text)))
