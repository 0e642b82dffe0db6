"""A short story in several languages, a sentence at a time, and an unrelated text."""

STORY = {
    "en": [
        "The village library opened in 1987.",
        "At first it had only 300 books and one small table.",
        "Every morning, the children walked across the bridge to read before school.",
        "Who paid for the new roof?",
        "A doctor from the city gave money, and the farmers brought wood and stone.",
        "Last winter a flood destroyed many old newspapers.",
        "Today the library has 12 computers and a garden.",
        "It is closed on Monday.",
    ],
    "zh": [
        "村里的图书馆于1987年开放。",
        "起初它只有300本书和一张小桌子。",
        "每天早上，孩子们在上学之前走过桥来读书。",
        "新屋顶是谁付的钱？",
        "一位来自城市的医生捐了钱，农民们带来了木头和石头。",
        "去年冬天，一场洪水毁掉了许多旧报纸。",
        "今天，图书馆有12台电脑和一个花园。",
        "星期一闭馆。",
    ],
    "km": [
        "បណ្ណាល័យភូមិបានបើកនៅឆ្នាំ១៩៨៧។",
        "ដំបូងវាមានសៀវភៅតែ ៣០០ ក្បាល និងតុតូចមួយ។",
        "រៀងរាល់ព្រឹក កុមារដើរឆ្លងស្ពានដើម្បីអានសៀវភៅមុនពេលចូលសាលារៀន។",
        "តើអ្នកណាបង់ប្រាក់សម្រាប់ដំបូលថ្មី?",
        "វេជ្ជបណ្ឌិតម្នាក់មកពីទីក្រុងបានឲ្យលុយ ហើយកសិករបានយកឈើ និងថ្មមក។",
        "កាលពីរដូវរងាមុន ទឹកជំនន់បានបំផ្លាញកាសែតចាស់ៗជាច្រើន។",
        "សព្វថ្ងៃ បណ្ណាល័យមានកុំព្យូទ័រ ១២ គ្រឿង និងសួនច្បារមួយ។",
        "វាបិទនៅថ្ងៃចន្ទ។",
    ],
    "fr": [
        "La bibliothèque du village a ouvert en 1987.",
        "Au début, elle n'avait que 300 livres et une petite table.",
        "Chaque matin, les enfants traversaient le pont pour lire avant l'école.",
        "Qui a payé le nouveau toit ?",
        "Un docteur de la ville a donné de l'argent, et les fermiers ont apporté du bois et des pierres.",
        "L'hiver dernier, une inondation a détruit beaucoup de vieux journaux.",
        "Aujourd'hui, la bibliothèque a 12 ordinateurs et un jardin.",
        "Elle est fermée le lundi.",
    ],
}

RECIPE = [
    "Heat the oven before you begin.",
    "Mix flour, butter and sugar in a large bowl.",
    "Beat two eggs until they are pale, then fold them gently into the mixture.",
    "Add a pinch of salt.",
    "Pour the batter into a greased tin and smooth its surface with a wet spoon.",
    "Bake until a skewer comes out clean and dry.",
    "Let the cake cool on a rack for half an hour.",
    "Serve it with cream.",
]
